/* The names of the methods of well-known classes and interfaces. */

#include "gprof-slot-names-private.h"

/* A row fits only a structure of its size, which tells GTK 3 from 4, and the versions of a private class
 * apart. NAMES has a word for each pointer from the offset FIRST on, and a dash for what is no method. */
static const struct
{
  const char *type;
  guint size;
  guint first;
  const char *names;
} tables[] = {
  { "GObject", 136, 16,
    "constructor set_property get_property dispose finalize dispatch_properties_changed notify "
    "constructed" },
  { "GApplication", 312, 136,
    "startup activate open command_line local_command_line before_emit after_emit add_platform_data "
    "quit_mainloop run_mainloop shutdown dbus_register dbus_unregister handle_local_options name_lost" },
  { "GAsyncInitable", 32, 16, "init_async init_finish" },
  { "GInitable", 24, 16, "init" },
  { "GInputStream", 248, 136,
    "read_fn skip close_fn read_async read_finish skip_async skip_finish close_async close_finish" },
  { "GListModel", 40, 16, "get_item_type get_n_items get_item" },
  { "GOutputStream", 296, 136,
    "write_fn splice flush close_fn write_async write_finish splice_async splice_finish flush_async "
    "flush_finish close_async close_finish writev_fn writev_async writev_finish" },
  { "GtkCellRenderer", 264, 136,
    "get_request_mode get_preferred_width get_preferred_height_for_width get_preferred_height "
    "get_preferred_width_for_height get_aligned_area get_size render activate start_editing "
    "editing_canceled editing_started" },
  { "GtkContainer", 976, 824,
    "add remove check_resize forall set_focus_child child_type composite_name set_child_property "
    "get_child_property get_path_for_child" },
  { "GtkTreeModel", 176, 16,
    "row_changed row_inserted row_has_child_toggled row_deleted rows_reordered get_flags get_n_columns "
    "get_column_type get_iter get_path get_value iter_next iter_previous iter_children iter_has_child "
    "iter_n_children iter_nth_child iter_parent ref_node unref_node" },
  { "GtkWidget", 824, 144,
    "dispatch_child_properties_changed destroy show show_all hide map unmap realize unrealize "
    "size_allocate state_changed state_flags_changed parent_set hierarchy_changed style_set "
    "direction_changed grab_notify child_notify draw get_request_mode get_preferred_height "
    "get_preferred_width_for_height get_preferred_width get_preferred_height_for_width mnemonic_activate "
    "grab_focus focus move_focus keynav_failed event button_press_event button_release_event scroll_event"
    " motion_notify_event delete_event destroy_event key_press_event key_release_event enter_notify_event"
    " leave_notify_event configure_event focus_in_event focus_out_event map_event unmap_event "
    "property_notify_event selection_clear_event selection_request_event selection_notify_event "
    "proximity_in_event proximity_out_event visibility_notify_event window_state_event damage_event "
    "grab_broken_event selection_get selection_received drag_begin drag_end drag_data_get "
    "drag_data_delete drag_leave drag_motion drag_drop drag_data_received drag_failed popup_menu "
    "show_help get_accessible screen_changed can_activate_accel composited_changed query_tooltip "
    "compute_expand adjust_size_request adjust_size_allocation style_updated touch_event "
    "get_preferred_height_and_baseline_for_width adjust_baseline_request adjust_baseline_allocation "
    "queue_draw_region" },
  { "GtkCellRenderer", 288, 136,
    "get_request_mode get_preferred_width get_preferred_height_for_width get_preferred_height "
    "get_preferred_width_for_height get_aligned_area snapshot activate start_editing editing_canceled "
    "editing_started" },
  { "GtkFilter", 216, 136, "match get_strictness" },
  { "GtkLayoutManager", 320, 136, "get_request_mode measure allocate - create_layout_child root unroot" },
  { "GtkSelectionModel", 88, 16,
    "is_selected get_selection_in_range select_item unselect_item select_range unselect_range select_all "
    "unselect_all set_selection" },
  { "GtkSorter", 216, 136, "compare get_order" },
  { "GtkWidget", 408, 136,
    "show hide map unmap realize unrealize root unroot size_allocate state_flags_changed "
    "direction_changed get_request_mode measure mnemonic_activate grab_focus focus set_focus_child "
    "move_focus keynav_failed query_tooltip compute_expand css_changed system_setting_changed snapshot "
    "contains" },
  { "GdkPaintable", 64, 16,
    "snapshot get_current_image get_flags get_intrinsic_width get_intrinsic_height "
    "get_intrinsic_aspect_ratio" },
  /* These are private to GTK 4. */
  { "GskRenderNode", 48, 16, "finalize draw can_diff diff" },
  { "GskRenderNode", 56, 16, "finalize draw can_diff diff get_opaque_rect" },
  { "GskRenderNode", 72, 16, "finalize draw can_diff diff get_children replay" },
  { "GskRenderNode", 80, 16, "finalize draw can_diff diff get_children replay" },
  { "GskRenderer", 168, 136, "realize unrealize render_texture render" },
  { "GskRenderer", 176, 144, "realize unrealize render_texture render" },
};

char *
gprof_name_slot (const char *type, guint size, guint offset)
{
  for (gsize i = 0; i < G_N_ELEMENTS (tables); i++)
    {
      const char *word = tables[i].names;
      guint at = tables[i].first;

      if (size != tables[i].size || !g_str_equal (type, tables[i].type))
        continue;
      for (; at < offset && strchr (word, ' ') != NULL; at += sizeof (guint64))
        word = strchr (word, ' ') + 1;
      return at == offset && *word != '-' ? g_strndup (word, strcspn (word, " ")) : NULL;
    }
  return NULL;
}
