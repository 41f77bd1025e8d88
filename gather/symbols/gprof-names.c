/* Reads the suffixes that compilers and linkers put on a function's name. */

#include "gprof-names-private.h"

/* Compilers split a function, or specialize copies of it, under these. A number follows a final dot. */
static const char *const piece_suffixes[] = { ".cold",         ".constprop.", ".isra.",
                                              ".part.",        ".localalias", ".clone.",
                                              ".specialized.", ".__part.",    ".argprom",
                                              ".argelim",      NULL };
/* With these, link-time optimization tells static functions of one name apart. */
static const char *const unique_suffixes[] = { ".lto_priv.", ".llvm.", ".__uniq.", NULL };

/* Rust and Go have dots in their names, as in `image..cold..Cache` and `main.part`. */
static gboolean
starts_with_suffix (const char *text, const char *suffix)
{
  gsize length = strlen (suffix);

  if (strncmp (text, suffix, length) != 0)
    return FALSE;
  if (suffix[length - 1] == '.')
    return g_ascii_isdigit (text[length]);
  return text[length] == '\0' || text[length] == '@' || (text[length] == '.' && text[length + 1] != '.');
}

static gsize
length_before (const char *name, const char *const *suffixes)
{
  gsize length = strcspn (name, ".@");

  for (; name[length] == '.'; length += 1 + strcspn (name + length + 1, ".@"))
    for (const char *const *suffix = suffixes; *suffix != NULL; suffix++)
      if (length > 0 && starts_with_suffix (name + length, *suffix))
        return length;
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

/* A bare number, as in `parse.0`, keeps nested or merged functions of one name apart. */
static void
cut_number (char *name)
{
  char *dot = strchr (name, '.');

  if (dot != NULL && dot > name && dot[1] != '\0' && dot[1 + strspn (dot + 1, G_CSET_DIGITS)] == '\0')
    *dot = '\0';
}

char *
gprof_name_clean (const char *name)
{
  gsize whole_length = gprof_name_get_whole_length (name);
  gsize unique_length = length_before (name, unique_suffixes);
  g_autofree char *bare = g_strndup (name, MIN (whole_length, unique_length));
  /* mold gives its stubs symbols. */
  gboolean is_stub = g_str_has_suffix (bare, "$plt") || g_str_has_suffix (bare, "$pltgot");

  if (is_stub)
    *strrchr (bare, '$') = '\0';
  cut_number (bare);

  g_autofree char *demangled = gprof_demangle (bare);
  return g_strconcat (demangled ?: bare, is_stub ? "@plt" : "", NULL);
}
