/* Prints what read-sysprof-4.c does, with the library of Sysprof 45 and later. */

#include <stdio.h>
#include <sysprof.h>

static void
print_traceable (SysprofDocument *document, SysprofDocumentFrame *frame)
{
  SysprofDocumentTraceable *sample = SYSPROF_DOCUMENT_TRACEABLE (frame);
  guint depth = sysprof_document_traceable_get_stack_depth (sample);
  g_autofree SysprofSymbol **symbols = g_new (SysprofSymbol *, depth);
  SysprofAddressContext context;

  /* It names a run of recursive calls once. */
  depth = sysprof_document_symbolize_traceable (document, sample, symbols, depth, &context);
  if (SYSPROF_IS_DOCUMENT_ALLOCATION (frame))
    printf ("allocation\t%" G_GUINT64_FORMAT "\t%" G_GINT64_FORMAT,
            sysprof_document_allocation_get_address (SYSPROF_DOCUMENT_ALLOCATION (frame)),
            sysprof_document_allocation_get_size (SYSPROF_DOCUMENT_ALLOCATION (frame)));
  else
    printf ("sample\t%d\t%d", sysprof_document_frame_get_pid (frame),
            sysprof_document_traceable_get_thread_id (sample));
  for (guint i = 0; i < depth; i++)
    printf ("\t%s", sysprof_symbol_get_name (symbols[i]));
  printf ("\n");
}

static void
print_mark (SysprofDocumentMark *mark)
{
  printf ("mark\t%s\t%s\t%" G_GINT64_FORMAT "\t%s\n", sysprof_document_mark_get_group (mark),
          sysprof_document_mark_get_name (mark), sysprof_document_mark_get_duration (mark),
          sysprof_document_mark_get_message (mark));
}

static void
print_counters (SysprofDocument *document)
{
  g_autoptr (GListModel) counters = sysprof_document_list_counters (document);

  for (guint i = 0; i < g_list_model_get_n_items (counters); i++)
    {
      g_autoptr (SysprofDocumentCounter) counter = g_list_model_get_item (counters, i);

      for (guint j = 0; j < sysprof_document_counter_get_n_values (counter); j++)
        printf ("counter\t%g\n", sysprof_document_counter_get_value_double (counter, j, NULL));
    }
}

int
main (int argc, char **argv)
{
  g_autoptr (SysprofDocumentLoader) loader = sysprof_document_loader_new (argv[1]);
  g_autoptr (SysprofSymbolizer) symbolizer = sysprof_jitmap_symbolizer_new ();
  g_autoptr (GError) error = NULL;

  sysprof_document_loader_set_symbolizer (loader, symbolizer);
  g_autoptr (SysprofDocument) document = sysprof_document_loader_load (loader, NULL, &error);
  g_assert_no_error (error);

  for (guint i = 0; i < g_list_model_get_n_items (G_LIST_MODEL (document)); i++)
    {
      g_autoptr (SysprofDocumentFrame) frame = g_list_model_get_item (G_LIST_MODEL (document), i);

      if (SYSPROF_IS_DOCUMENT_SAMPLE (frame) || SYSPROF_IS_DOCUMENT_ALLOCATION (frame))
        print_traceable (document, frame);
      else if (SYSPROF_IS_DOCUMENT_MARK (frame))
        print_mark (SYSPROF_DOCUMENT_MARK (frame));
      else if (SYSPROF_IS_DOCUMENT_LOG (frame))
        printf ("log\t%s\n", sysprof_document_log_get_message (SYSPROF_DOCUMENT_LOG (frame)));
    }
  print_counters (document);
  printf ("span\t%" G_GINT64_FORMAT "\n",
          sysprof_time_span_duration (*sysprof_document_get_time_span (document)));
  return 0;
}
