/* Preloaded, this makes SpiderMonkey pass for a version that libgprof cannot know. */

const char *get_version (void) __asm__("_Z27JS_GetImplementationVersionv");

const char *
get_version (void)
{
  return "JavaScript-C999.0.0";
}
