tool_sources += files(
  'gprof-find-files.c',
  'gprof-ranking-html.c',
  'gprof-ranking-json.c',
  'gprof-ranking-text.c',
  'gprof-ranking.c',
  'gprof-tally.c',
  'gprof-triage.c',
)
