if find_program('msgfmt', required: false).found()
  import('i18n').gettext(api_name, preset: 'glib', args: '--keyword=GPROF_MESSAGE')
endif
