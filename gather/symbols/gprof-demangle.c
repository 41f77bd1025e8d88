/* Turns the linker names of C++, Rust, D and Fortran back into the names in the source. */

#include "gprof-demangle-private.h"

#ifdef DEMANGLE_HEADER
#define HAVE_DECL_BASENAME 1
#include DEMANGLE_HEADER
#else
#include <dlfcn.h>
#endif

#define FORTRAN_SEPARATOR "_MOD_"

static gboolean
is_d (const char *name)
{
  return g_str_has_prefix (name, "_D") && (g_ascii_isdigit (name[2]) || g_str_equal (name, "_Dmain"));
}

/* gfortran writes __module_MOD_procedure, with both names in lower case. */
static gboolean
is_fortran (const char *name)
{
  const char *separator =
      g_str_has_prefix (name, "__") && g_ascii_islower (name[2]) ? strstr (name, FORTRAN_SEPARATOR) : NULL;

  return separator != NULL && strpbrk (name, G_CSET_A_2_Z) == separator + 1 &&
         g_ascii_islower (separator[strlen (FORTRAN_SEPARATOR)]);
}

gboolean
gprof_name_is_mangled (const char *name)
{
  return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R' || is_d (name) || is_fortran (name));
}

static char *
demangle_fortran (const char *name)
{
  GString *text = g_string_new (name + strlen ("__"));

  g_string_replace (text, FORTRAN_SEPARATOR, "::", 1);
  return g_string_free (text, FALSE);
}

/* Ends TEXT, which may be NULL, before its last parentheses, unless more than qualifiers follows them. */
static char *
cut_parameters (char *text)
{
  char *end = text != NULL ? strrchr (text, ')') : NULL;
  int depth = 0;

  if (end == NULL || end[1 + strspn (end + 1, G_CSET_a_2_z " &")] != '\0')
    return text;
  for (; end > text; end--)
    if ((depth += (*end == ')') - (*end == '(')) == 0)
      {
        *end = '\0';
        break;
      }
  return text;
}

#ifdef DEMANGLE_HEADER

static char *
demangle_cxx (const char *name)
{
  return cplus_demangle_v3 (name, DMGL_NO_OPTS);
}

static char *
demangle_other (const char *name)
{
  return is_d (name) ? cut_parameters (dlang_demangle (name, DMGL_DLANG))
                     : rust_demangle (name, DMGL_NO_OPTS);
}

#else

typedef char *(*Demangler) (const char *name, char *buffer, size_t *length, int *status);

/* Loaded for the first C++ name, so a program in C does not get the C++ library from us. */
static gpointer
load_demangler (gpointer unused)
{
  void *library = dlopen ("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL) ?: dlopen ("libc++abi.so.1", RTLD_LAZY);

  return library != NULL ? dlsym (library, "__cxa_demangle") : NULL;
}

static gboolean
is_operator (const char *text, const char *at)
{
  return g_str_has_prefix (at, "operator") && (at == text || at[-1] == ':' || at[-1] == ' ') &&
         !g_ascii_isalnum (at[strlen ("operator")]) && at[strlen ("operator")] != '_';
}

/* A template's name follows the last space outside all brackets, except for those in `operator new` and in
 * `draw() const::Local`. */
static const char *
skip_return_type (const char *text)
{
  const char *name = text;
  int brackets = 0, angles = 0;

  for (const char *at = text; *at != '\0' && (brackets + angles > 0 || !is_operator (text, at)); at++)
    {
      brackets += (strchr ("([{", *at) != NULL) - (strchr (")]}", *at) != NULL);
      if (brackets == 0)
        angles += (*at == '<') - (*at == '>');
      if (*at == ' ' && brackets + angles == 0 && !g_str_has_prefix (at + strspn (at, " &"), "::") &&
          !g_str_has_prefix (at, " const::"))
        name = at + 1;
    }
  return name;
}

static char *
demangle_cxx (const char *name)
{
  static GOnce once = G_ONCE_INIT;
  Demangler demangler = name[1] == 'Z' ? g_once (&once, load_demangler, NULL) : NULL;
  int status;
  g_autofree char *text = demangler != NULL ? demangler (name, NULL, NULL, &status) : NULL;

  /* These are phrases, such as `virtual thunk to Shape::draw()`. */
  if (text == NULL || name[2] == 'T' || name[2] == 'G')
    return g_steal_pointer (&text);
  cut_parameters (text);
  return g_strdup (g_str_has_suffix (text, ">") ? skip_return_type (text) : text);
}

static char *
demangle_other (const char *name)
{
  return NULL;
}

#endif

char *
gprof_demangle (const char *name)
{
  if (!gprof_name_is_mangled (name))
    return NULL;
  if (is_fortran (name))
    return demangle_fortran (name);

  /* Rust first: its older names are also valid, but ugly, C++ names. */
  char *other = demangle_other (name);
  if (other != NULL)
    return other;

  /* A suffix such as ._omp_fn.0 tells a function that the compiler made from the one that it was made of. */
  const char *suffix = name + strcspn (name, ".");
  g_autofree char *stem = g_strndup (name, suffix - name);
  g_autofree char *text = demangle_cxx (stem);
  return text != NULL ? g_strconcat (text, suffix, NULL) : NULL;
}
