#include "gprof-names-private.h"

#ifdef DEMANGLE_HEADER
#define HAVE_DECL_BASENAME 1
#include DEMANGLE_HEADER
#endif

/* Compilers split a function, or specialize copies of it, under these. */
static const char *const piece_suffixes[] = { "cold",       "constprop",   "isra", "part",
                                              "localalias", "specialized", NULL };
/* With these, link-time optimization tells static functions of one name apart. */
static const char *const unique_suffixes[] = { "lto_priv", "llvm", "__uniq", NULL };

static gsize
length_before (const char *name, const char *const *suffixes)
{
  gsize length = strcspn (name, ".@");

  while (name[length] == '.')
    {
      const char *word = name + length + 1;
      gsize word_length = strcspn (word, ".@");

      for (const char *const *suffix = suffixes; *suffix != NULL; suffix++)
        if (length > 0 && strlen (*suffix) == word_length && memcmp (word, *suffix, word_length) == 0)
          return length;
      length += 1 + word_length;
    }
  return length;
}

gsize
gprof_name_get_whole_length (const char *name)
{
  return length_before (name, piece_suffixes);
}

gboolean
gprof_name_is_piece (const char *name)
{
  return name[gprof_name_get_whole_length (name)] == '.';
}

gboolean
gprof_name_is_mangled (const char *name)
{
  return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

static char *
demangle (const char *name)
{
#ifdef DEMANGLE_HEADER
  /* Rust first: its older names are also valid, but ugly, C++ names. */
  if (gprof_name_is_mangled (name))
    return rust_demangle (name, DMGL_NO_OPTS) ?: cplus_demangle_v3 (name, DMGL_NO_OPTS);
#endif
  return NULL;
}

char *
gprof_name_clean (const char *name)
{
  gsize whole_length = gprof_name_get_whole_length (name);
  gsize unique_length = length_before (name, unique_suffixes);
  g_autofree char *bare = g_strndup (name, MIN (whole_length, unique_length));

  return demangle (bare) ?: g_steal_pointer (&bare);
}
