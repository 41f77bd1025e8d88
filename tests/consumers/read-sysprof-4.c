/* Prints what Sysprof's own reader and symbol resolver make of a capture: a line for each frame, with tabs
 * between its fields. */

#include <stdio.h>
#include <sysprof.h>

static void
print_stack (const SysprofCaptureFrame *frame, const SysprofCaptureAddress *addresses, guint depth,
             SysprofSymbolResolver *resolver)
{
  for (guint i = 0; i < depth; i++)
    {
      GQuark tag = 0;
      g_autofree char *name = sysprof_symbol_resolver_resolve_with_context (
          resolver, frame->time, frame->pid, SYSPROF_ADDRESS_CONTEXT_USER, addresses[i], &tag);

      g_assert_nonnull (name);
      printf ("\t%s", name);
    }
  printf ("\n");
}

static void
print_frame (SysprofCaptureReader *reader, SysprofCaptureFrameType type, SysprofSymbolResolver *resolver)
{
  if (type == SYSPROF_CAPTURE_FRAME_SAMPLE)
    {
      const SysprofCaptureSample *sample = sysprof_capture_reader_read_sample (reader);
      printf ("sample\t%d\t%d", sample->frame.pid, sample->tid);
      print_stack (&sample->frame, sample->addrs, sample->n_addrs, resolver);
    }
  else if (type == SYSPROF_CAPTURE_FRAME_ALLOCATION)
    {
      const SysprofCaptureAllocation *block = sysprof_capture_reader_read_allocation (reader);
      printf ("allocation\t%" G_GUINT64_FORMAT "\t%" G_GINT64_FORMAT, block->alloc_addr, block->alloc_size);
      print_stack (&block->frame, block->addrs, block->n_addrs, resolver);
    }
  else if (type == SYSPROF_CAPTURE_FRAME_MARK)
    {
      const SysprofCaptureMark *mark = sysprof_capture_reader_read_mark (reader);
      printf ("mark\t%s\t%s\t%" G_GINT64_FORMAT "\t%s\n", mark->group, mark->name, mark->duration,
              mark->message);
    }
  else if (type == SYSPROF_CAPTURE_FRAME_LOG)
    printf ("log\t%s\n", sysprof_capture_reader_read_log (reader)->message);
  else if (type == SYSPROF_CAPTURE_FRAME_CTRSET)
    printf ("counter\t%g\n", sysprof_capture_reader_read_counter_set (reader)->values[0].values[0].vdbl);
  else
    g_assert_true (sysprof_capture_reader_skip (reader));
}

int
main (int argc, char **argv)
{
  g_autoptr (SysprofSymbolResolver) resolver = sysprof_jitmap_symbol_resolver_new ();
  SysprofCaptureReader *reader = sysprof_capture_reader_new (argv[1]);
  SysprofCaptureFrameType type;

  g_assert_nonnull (reader);
  sysprof_symbol_resolver_load (resolver, reader);
  sysprof_capture_reader_reset (reader);
  while (sysprof_capture_reader_peek_type (reader, &type))
    print_frame (reader, type, resolver);
  printf ("span\t%" G_GINT64_FORMAT "\n",
          sysprof_capture_reader_get_end_time (reader) - sysprof_capture_reader_get_start_time (reader));
  sysprof_capture_reader_unref (reader);
  return 0;
}
