/* What libgprof knows by name: its own markers, the leaves of waits, and the families of libraries.
 *
 * Callers ask about a kind and are never handed one, so a plugin meets none that is newer than itself. */

#include "gprof-kinds-private.h"

#include "gprof-builder-private.h"

static gboolean
is_named (const GprofMarker *marker, const char *category, const char *name)
{
  return g_str_equal (marker->name, name) && g_str_equal (marker->category, category);
}

/**
 * gprof_marker_has_kind:
 * @marker: a marker
 * @kind: one of the markers that libgprof records by itself
 *
 * Tells whether @marker is of that kind. An application's marker of the same name, in a category of its own,
 * is not.
 *
 * Returns: whether it is
 * Since: 1.1
 */
gboolean
gprof_marker_has_kind (const GprofMarker *marker, GprofMarkerKind kind)
{
  /* No default, so that the compiler asks for each new kind. */
  switch (kind)
    {
    case GPROF_MARKER_KIND_STALL:
      return is_named (marker, GPROF_CATEGORY_LOOP, GPROF_NAME_STALL);
    case GPROF_MARKER_KIND_DISPATCH:
      return is_named (marker, GPROF_CATEGORY_LOOP, GPROF_NAME_DISPATCH);
    case GPROF_MARKER_KIND_DISPATCHES:
      return is_named (marker, GPROF_CATEGORY_LOOP, GPROF_NAME_DISPATCHES);
    case GPROF_MARKER_KIND_STARVATION:
      return is_named (marker, GPROF_CATEGORY_LOOP, GPROF_NAME_STARVATION);
    case GPROF_MARKER_KIND_FRAME:
      return is_named (marker, GPROF_CATEGORY_GTK, GPROF_NAME_FRAME);
    case GPROF_MARKER_KIND_UPDATE:
      return is_named (marker, GPROF_CATEGORY_GTK, GPROF_NAME_UPDATE);
    case GPROF_MARKER_KIND_LAYOUT:
      return is_named (marker, GPROF_CATEGORY_GTK, GPROF_NAME_LAYOUT);
    case GPROF_MARKER_KIND_PAINT:
      return is_named (marker, GPROF_CATEGORY_GTK, GPROF_NAME_PAINT);
    case GPROF_MARKER_KIND_STARTUP:
      return is_named (marker, GPROF_CATEGORY_PROCESS, GPROF_NAME_STARTUP);
    case GPROF_MARKER_KIND_PAUSED:
      return is_named (marker, GPROF_CATEGORY_PROFILER, GPROF_NAME_PAUSED);
    case GPROF_MARKER_KIND_STOPPED:
      return is_named (marker, GPROF_CATEGORY_PROFILER, GPROF_NAME_STOPPED);
    case GPROF_MARKER_KIND_SUSPENDED:
      return is_named (marker, GPROF_CATEGORY_PROFILER, GPROF_NAME_SUSPENDED);
    case GPROF_MARKER_KIND_ORIGIN:
      return is_named (marker, GPROF_CATEGORY_LOOP, GPROF_NAME_ORIGIN);
    case GPROF_MARKER_KIND_TASK_QUEUED:
      return is_named (marker, GPROF_CATEGORY_TASK, GPROF_NAME_TASK_QUEUED);
    case GPROF_MARKER_KIND_TASK_RUNNING:
      return is_named (marker, GPROF_CATEGORY_TASK, GPROF_NAME_TASK_RUNNING);
    case GPROF_MARKER_KIND_TASK_WAITING:
      return is_named (marker, GPROF_CATEGORY_TASK, GPROF_NAME_TASK_WAITING);
    case GPROF_MARKER_KIND_LOG:
      return is_named (marker, GPROF_CATEGORY_LOG, GPROF_NAME_LOG);
    case GPROF_MARKER_KIND_WAIT:
      return is_named (marker, GPROF_CATEGORY_WAITS, GPROF_NAME_WAIT);
    case GPROF_MARKER_KIND_AWAITED:
      return is_named (marker, GPROF_CATEGORY_WAITS, GPROF_NAME_AWAITED);
    }
  return FALSE;
}

guint32
gprof_builder_add_wait_frame (GprofBuilder *self, GprofWaitKind wait, const char *system_call)
{
  static const char *const names[] = {
    [GPROF_WAIT_CPU] = "[waiting for a CPU]",
    [GPROF_WAIT_BLOCKED] = "[blocked]",
    [GPROF_WAIT_IDLE] = "[idle]",
    [GPROF_WAIT_BEFORE_START] = "[before the profiler started]",
    [GPROF_WAIT_UNSAMPLED] = "[unsampled wait]",
  };
  GprofFunction function = { names[wait], .library = GPROF_NONE, .kind = GPROF_FUNCTION_WAIT, .wait = wait };
  char name[64];

  if (wait == GPROF_WAIT_BLOCKED && system_call != NULL)
    {
      g_snprintf (name, sizeof name, "[blocked in %s]", system_call);
      function.name = name;
      function.system_call = system_call;
    }
  return gprof_builder_add_frame (
      self, &(GprofFrame){ GPROF_NO_ADDRESS, gprof_builder_add_function (self, &function, 0), GPROF_NONE });
}

/* Not GPatternSpec, which would need each of several hundred patterns compiled and kept. */
gboolean
gprof_name_is_listed (const char *list, const char *name, gsize name_length)
{
  while (list != NULL && *list != '\0')
    {
      const char *end = strchrnul (list, ' ');
      gboolean is_suffix = list[0] == '*', is_prefix = end[-1] == '*';
      gsize length = end - list - is_suffix - is_prefix;

      if ((is_suffix || is_prefix ? name_length >= length : name_length == length) &&
          (is_suffix && is_prefix
               ? memmem (name, name_length, list + 1, length) != NULL
               : memcmp (is_suffix ? name + name_length - length : name, list + is_suffix, length) == 0))
        return TRUE;
      list = end + (*end == ' ');
    }
  return FALSE;
}

#define IN(family) (1u << GPROF_FAMILY_##family)

/* A library is in the families of the first row that has a pattern for its name. */
static const struct
{
  guint families;
  const char *patterns;
} libraries[] = {
  { IN (TOOLKIT) | IN (GLIB), "libglib-2.0.* libgobject-2.0.* libgio-2.0.* libgmodule-2.0.*" },
  { IN (TOOLKIT) | IN (GTK), "libgtk-* libgdk-* libgdk_pixbuf-* libadwaita-* libhandy-*" },
  { IN (GTK), "libgtk* libgdk*" },
  { IN (TOOLKIT) | IN (GRAPHICS),
    "libcairo* libpixman-* libpango* libharfbuzz* libfreetype.* libfontconfig.* libgraphene-* libepoxy.* "
    "libGL* libEGL* libvulkan* libgallium* libX* libxcb* libwayland-*" },
  { IN (TOOLKIT) | IN (SYSTEM),
    "libc.* libm.* libpthread.* libstdc++.* libgcc_s.* ld-linux* linux-vdso* [vdso]" },
  { IN (TOOLKIT), "libffi.* libgprof-* libatk-* libatspi.* librsvg-* libdl.* librt.* libfribidi.* libexpat.* "
                  "libpng* libjpeg.* libz.* libpcre* libdbus-1.* libxkb* libglapi.* libLLVM* libdrm* "
                  "libnvidia-* *_dri.so "
                  "libVk* libgbm.* libOpenGL.* libSPIRV* libshaderc* libglycin* libpixbufloader* "
                  "libtiff.* libwebp* libgirepository-* libgthread-2.0.* libsysprof-* libgvfs* libdconf* "
                  "libgioremote-* libmount.* libblkid.* libselinux.* libseccomp.* liblcms2.* libbrotli* "
                  "libbz2.* libzstd.* liblzma.* libthai.* libdatrie.* libgraphite2.* libxml2.* libicu* "
                  "libcloudproviders.* libmedia-gstreamer.* libim-* libc++.* libc++abi.* libresolv.* "
                  "libnss_*" },
};

/**
 * gprof_library_is_in_family:
 * @library: a library
 * @family: a group of well-known libraries
 *
 * Tells by the name of its file whether @library is in @family.
 *
 * Returns: whether it is
 * Since: 1.1
 */
gboolean
gprof_library_is_in_family (const GprofLibrary *library, GprofLibraryFamily family)
{
  for (gsize i = 0; i < G_N_ELEMENTS (libraries); i++)
    if (gprof_name_is_listed (libraries[i].patterns, library->name, strlen (library->name)))
      return family < 32 && libraries[i].families >> family & 1;
  return FALSE;
}
