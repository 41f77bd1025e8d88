# Only the catalogues are built here. build-aux/update-translations keeps them and the template up to date.
if find_program('msgfmt', required: false).found()
  import('i18n').gettext(api_name, preset: 'glib', args: '--keyword=GPROF_MESSAGE')
endif
