/* A plugin that was built for an interface that this release does not have. */

int gprof_exporter_query_v2 (void);

int
gprof_exporter_query_v2 (void)
{
  return 2;
}
