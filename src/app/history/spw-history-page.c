/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/history/spw-history-page.h"

#include <glib/gi18n.h>

#include "app/history/spw-chart-legend.h"
#include "app/history/spw-chart.h"
#include "app/history/spw-export.h"
#include "app/history/spw-job-group.h"
#include "app/history/spw-period.h"
#include "app/widgets/spw-fact-group.h"
#include "app/widgets/spw-fact-row.h"
#include "base/spw-format.h"
#include "history/spw-history-phrases.h"
#include "snapshot/wording/spw-phrases.h"
#include "snapshot/wording/spw-remedy-phrases.h"

#define N_STEPS 720
#define MAX_EPISODES 30
#define BEFORE_FREEZE_MS (3 * SPW_MINUTE_MS)

struct _SpwHistoryPage
{
  SpwDeviceBin parent_instance;

  GtkStack *stack;
  GtkBox *toolbar;
  GtkWidget *spans;
  GtkLabel *period_label;
  GtkLabel *freeze_label;
  GtkBox *card;
  SpwChart *chart;
  SpwChartLegend *legend;
  GtkBox *lists;
  SpwFactGroup *remedies;
  SpwFactGroup *faults;
  GtkListBox *episodes;
  GtkWidget *no_episodes;
  SpwJobGroup *jobs;

  SpwMachine *machine;
  GCancellable *reading; /* set while a read is in flight */
  SpwPeriod period;
  gint64 freeze_ms; /* until the view of a freeze has been read; else 0 */

  char *asked_gpu; /* this and the next are of the last read; NULL to read again */
  gint64 asked_ms;
};

static GParamSpec *minutes_spec;

G_DEFINE_FINAL_TYPE (SpwHistoryPage, spw_history_page, SPW_TYPE_DEVICE_BIN)

static void
show_cursor (SpwHistoryPage *self)
{
  const SpwHistoryRange *range = spw_chart_get_range (self->chart);

  if (range == NULL)
    return;

  spw_chart_legend_show (self->legend, range, spw_chart_get_palette (self->chart),
                         spw_chart_get_cursor_ms (self->chart));
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->chart), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  spw_chart_legend_get_text (self->legend), -1);
}

/* Under the title of the group that @list is, or is in. */
static void
tell_of_cut (gpointer list, guint count, guint limit)
{
  GtkWidget *group = gtk_widget_get_ancestor (list, ADW_TYPE_PREFERENCES_GROUP);
  g_autofree char *text = spw_describe_cut (count, limit);

  adw_preferences_group_set_description (ADW_PREFERENCES_GROUP (group), text != NULL ? text : "");
}

static void
show_episodes (SpwHistoryPage *self, const SpwHistoryRange *range)
{
  int n_rows = MIN ((int) range->episodes->len, MAX_EPISODES);
  GtkListBoxRow *row;

  for (int i = 0; i < n_rows; i++)
    {
      g_autofree char *title =
          spw_describe_episode (&g_array_index (range->episodes, SpwEpisode, i));
      g_autofree char *course =
          spw_describe_episode_course (&g_array_index (range->episodes, SpwEpisode, i));

      if (gtk_list_box_get_row_at_index (self->episodes, i) == NULL)
        gtk_list_box_append (self->episodes,
                             g_object_new (SPW_TYPE_FACT_ROW, "activatable", TRUE, NULL));
      spw_fact_row_set (SPW_FACT_ROW (gtk_list_box_get_row_at_index (self->episodes, i)), title,
                        NULL, course, FALSE);
    }

  while ((row = gtk_list_box_get_row_at_index (self->episodes, n_rows)) != NULL)
    gtk_list_box_remove (self->episodes, GTK_WIDGET (row));

  /* A list would hide its placeholder itself, but still draw a line above it. */
  gtk_widget_set_visible (self->no_episodes, n_rows == 0);
  tell_of_cut (self->episodes, range->episodes->len, MAX_EPISODES);
}

static void
show_remedies (SpwHistoryPage *self, const SpwHistoryRange *range)
{
  for (guint i = 0; i < MIN (range->remedies->len, MAX_EPISODES); i++)
    {
      const SpwRemedy *remedy = g_ptr_array_index (range->remedies, i);
      g_autofree char *moment = spw_format_moment (remedy->time_ms, 0);
      g_autofree char *deed = spw_describe_remedy (remedy);
      g_autofree char *note = g_strjoin (" · ", moment, remedy->reason, NULL);

      spw_fact_group_add_note (self->remedies, deed, note);
    }
  spw_fact_group_finish (self->remedies);
  tell_of_cut (self->remedies, range->remedies->len, MAX_EPISODES);
}

static void
show_faults (SpwHistoryPage *self, const SpwHistoryRange *range)
{
  for (guint i = 0; i < MIN (range->faults->len, MAX_EPISODES); i++)
    {
      const SpwFault *fault = g_ptr_array_index (range->faults, i);
      g_autofree char *moment = spw_format_moment (fault->time_ms, 0);

      spw_fact_group_add_note (self->faults, moment, fault->message);
    }
  spw_fact_group_finish (self->faults);
  tell_of_cut (self->faults, range->faults->len, MAX_EPISODES);
}

/* Leads with the last moment and the culprit, and not with whoever held most some minutes before.
 */
static void
show_freeze (SpwHistoryPage *self, const SpwHistoryRange *range)
{
  g_autofree char *freeze = spw_describe_freeze (self->freeze_ms);
  g_autoptr (GString) text = g_string_new (freeze);

  for (guint i = 0; i < range->episodes->len; i++)
    {
      const SpwEpisode *episode = &g_array_index (range->episodes, SpwEpisode, i);
      g_autofree char *grew = spw_format_size (episode->culprit.size);

      if (episode->end_ms == self->freeze_ms && episode->culprit.label != NULL)
        g_string_append_printf (g_string_append_c (text, ' '), _ ("%s grew by %s."),
                                episode->culprit.label, grew);
    }

  gtk_label_set_label (self->freeze_label, text->str);
  spw_chart_set_cursor_ms (self->chart, self->freeze_ms);
  self->freeze_ms = 0;
}

static void
show_period (SpwHistoryPage *self, const SpwHistoryRange *range)
{
  g_autofree char *begin = spw_format_moment (range->from_ms, SPW_DAY_MS);
  g_autofree char *text = spw_period_is_latest (&self->period)
                              /* Translators: %s is a time of day, perhaps with a date */
                              ? g_strdup_printf (_ ("Since %s"), begin)
                              : spw_format_period (range->from_ms, range->to_ms);

  gtk_label_set_label (self->period_label, text);
}

static void
show_range (SpwHistoryPage *self, SpwHistoryRange *range, SpwDevice *device)
{
  const SpwShare *peaks = (const SpwShare *) range->peaks->data;
  const char *labels[SPW_N_HOLDERS] = { NULL };
  SpwPalette palette;

  for (guint i = 0; i < MIN (range->peaks->len, SPW_N_HOLDERS); i++)
    labels[i] = peaks[i].label;
  palette = spw_holders_match_colors (spw_device_get_holders (device), labels);

  spw_chart_set_range (self->chart, range, &palette);
  show_period (self, range);
  show_episodes (self, range);
  show_remedies (self, range);
  show_faults (self, range);
  spw_job_group_show (self->jobs, range);
  if (self->freeze_ms != 0)
    show_freeze (self, range);
}

static void
stop_reading (SpwHistoryPage *self)
{
  g_cancellable_cancel (self->reading);
  g_clear_object (&self->reading);
  g_clear_pointer (&self->asked_gpu, g_free);
}

static void
read_again (SpwHistoryPage *self)
{
  stop_reading (self);
  spw_device_bin_refresh (self);
}

static guint
get_minutes (SpwHistoryPage *self)
{
  if (self->period.is_fitting || self->period.span_ms % SPW_MINUTE_MS != 0)
    return 0;

  return (guint) (self->period.span_ms / SPW_MINUTE_MS);
}

static void
store_period (SpwHistoryPage *self, SpwPeriod period)
{
  guint minutes = get_minutes (self);

  self->period = period;
  if (minutes != get_minutes (self))
    g_object_notify_by_pspec (G_OBJECT (self), minutes_spec);
}

static void
read_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (SpwHistoryRange) range = spw_machine_read_history_finish (result, &error);
  SpwHistoryPage *self = user_data;
  gboolean is_too_long;
  SpwPeriod period;

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;

  g_clear_object (&self->reading);
  if (range == NULL)
    {
      spw_chart_legend_show_error (self->legend, error);
      return;
    }

  period = self->period;
  is_too_long = spw_period_fit (&period, range);
  store_period (self, period);
  if (is_too_long)
    read_again (self);
  else if (spw_device_bin_get_device (self) != NULL)
    show_range (self, range, spw_device_bin_get_device (self));
}

/* The end of the latest sample. */
static gint64
get_now_ms (SpwDevice *device)
{
  return spw_snapshot_get_time_ms (spw_device_get_snapshot (device)) + 1000;
}

/* A view is read again only once it would have moved by a step, or by a minute. */
static void
read_if_due (SpwHistoryPage *self, SpwDevice *device)
{
  gint64 to_ms = spw_period_get_end (&self->period, get_now_ms (device));
  gint64 span_ms = spw_period_get_span (&self->period, get_now_ms (device));
  gint64 step_ms = span_ms / N_STEPS;
  SpwHistoryRange *range;

  if (g_strcmp0 (self->asked_gpu, spw_device_get_id (device)) == 0 &&
      (self->reading != NULL || ABS (to_ms - self->asked_ms) < MIN (step_ms, SPW_MINUTE_MS)))
    return;

  stop_reading (self);
  self->reading = g_cancellable_new ();
  self->asked_gpu = g_strdup (spw_device_get_id (device));
  self->asked_ms = to_ms;
  range = spw_history_range_new (self->asked_gpu, to_ms - span_ms, to_ms, step_ms);
  range->job_search = spw_history_range_keep_text (range, spw_job_group_get_search (self->jobs));
  spw_machine_read_history_async (self->machine, range, self->reading, read_cb, self);
}

static void
refresh_layout (SpwHistoryPage *self)
{
  gboolean is_narrow = spw_device_bin_is_narrow (self);

  spw_box_set_horizontal (self->toolbar, !is_narrow);
  spw_box_set_horizontal (self->card, !is_narrow);
  gtk_widget_set_hexpand (self->spans, is_narrow);
  gtk_label_set_xalign (self->period_label, is_narrow ? 0 : 1);
  spw_box_set_horizontal (self->lists, spw_device_bin_is_wide (self));
  gtk_box_set_homogeneous (self->lists, spw_device_bin_is_wide (self));
}

static void
spw_history_page_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  SpwHistoryPage *self = SPW_HISTORY_PAGE (bin);
  gboolean has_history = spw_machine_get_state (self->machine)->has_history;

  refresh_layout (self);
  gtk_widget_set_visible (gtk_stack_get_child_by_name (self->stack, "off"), !has_history);
  gtk_stack_set_visible_child_name (self->stack, has_history ? "on" : "off");
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "history.earlier",
                                 !spw_period_is_earliest (&self->period, get_now_ms (device)));
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "history.later",
                                 !spw_period_is_latest (&self->period));
  if (has_history)
    read_if_due (self, device);
}

static void
set_period (SpwHistoryPage *self, SpwPeriod period)
{
  self->freeze_ms = 0;
  gtk_widget_set_visible (GTK_WIDGET (self->freeze_label), FALSE);
  store_period (self, period);
  read_again (self);
}

/* For "history.earlier" and "history.later". */
static void
step_cb (GtkWidget *widget, const char *action, GVariant *parameter)
{
  SpwHistoryPage *self = SPW_HISTORY_PAGE (widget);
  SpwDevice *device = spw_device_bin_get_device (self);
  SpwPeriod period = self->period;

  if (device == NULL)
    return;

  spw_period_step (&period, g_str_equal (action, "history.later") ? 1 : -1, get_now_ms (device));
  set_period (self, period);
}

static void
zoomed_cb (SpwHistoryPage *self, gint64 from_ms, gint64 to_ms)
{
  set_period (self, spw_period_between (from_ms, to_ms));
}

static void
show_span (SpwHistoryPage *self, gint64 begin_ms, gint64 end_ms)
{
  gint64 margin_ms = MAX ((end_ms - begin_ms) / 4, SPW_MINUTE_MS);

  set_period (self, spw_period_between (begin_ms - margin_ms, end_ms + margin_ms));
  gtk_widget_grab_focus (GTK_WIDGET (self->chart));
}

static void
episode_activated_cb (SpwHistoryPage *self, GtkListBoxRow *row)
{
  const SpwEpisode *episode = &g_array_index (spw_chart_get_range (self->chart)->episodes,
                                              SpwEpisode, gtk_list_box_row_get_index (row));

  show_span (self, episode->begin_ms, episode->end_ms);
}

/* A search also finds the jobs of other GPUs. @gpu_id is nullable. */
static void
job_activated_cb (SpwHistoryPage *self, gint64 begin_ms, gint64 end_ms, const char *gpu_id)
{
  SpwDevice *device = spw_device_bin_get_device (self);
  guint index;

  if (*spw_job_group_get_search (self->jobs) != '\0' && gpu_id != NULL && device != NULL &&
      spw_snapshot_find_device (spw_device_get_snapshot (device), gpu_id, &index))
    gtk_widget_activate_action (GTK_WIDGET (self), "win.select-gpu", "i", (int) index);
  show_span (self, begin_ms, end_ms);
}

static void
export_cb (GtkWidget *widget, const char *action, GVariant *parameter)
{
  SpwHistoryPage *self = SPW_HISTORY_PAGE (widget);

  if (spw_chart_get_range (self->chart) != NULL)
    spw_export_history (GTK_WINDOW (gtk_widget_get_root (widget)), self->machine,
                        spw_chart_get_range (self->chart));
}

static void
spw_history_page_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  set_period (SPW_HISTORY_PAGE (object),
              spw_period_latest (g_value_get_uint (value) * SPW_MINUTE_MS));
}

static void
spw_history_page_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  g_value_set_uint (value, get_minutes (SPW_HISTORY_PAGE (object)));
}

static void
spw_history_page_dispose (GObject *object)
{
  SpwHistoryPage *self = SPW_HISTORY_PAGE (object);

  stop_reading (self);
  if (self->machine != NULL)
    g_signal_handlers_disconnect_by_data (self->chart, self);
  g_clear_object (&self->machine);

  G_OBJECT_CLASS (spw_history_page_parent_class)->dispose (object);
}

static void
spw_history_page_class_init (SpwHistoryPageClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  object_class->set_property = spw_history_page_set_property;
  object_class->get_property = spw_history_page_get_property;
  object_class->dispose = spw_history_page_dispose;
  SPW_DEVICE_BIN_CLASS (klass)->refresh = spw_history_page_refresh;

  minutes_spec = g_param_spec_uint ("minutes", NULL, NULL, 0, G_MAXUINT16, 0, SPW_READWRITE);
  g_object_class_install_property (object_class, 1, minutes_spec);
  gtk_widget_class_install_property_action (widget_class, "history.minutes", "minutes");
  gtk_widget_class_install_action (widget_class, "history.earlier", NULL, step_cb);
  gtk_widget_class_install_action (widget_class, "history.later", NULL, step_cb);
  gtk_widget_class_install_action (widget_class, "history.export", NULL, export_cb);

  g_type_ensure (SPW_TYPE_CHART);
  g_type_ensure (SPW_TYPE_CHART_LEGEND);
  g_type_ensure (SPW_TYPE_FACT_GROUP);
  g_type_ensure (SPW_TYPE_JOB_GROUP);
  spw_widget_class_set_template (widget_class, "spw-history-page");
  gtk_widget_class_bind_template_child (widget_class, SpwHistoryPage, stack);
  gtk_widget_class_bind_template_child (widget_class, SpwHistoryPage, toolbar);
  gtk_widget_class_bind_template_child (widget_class, SpwHistoryPage, spans);
  gtk_widget_class_bind_template_child (widget_class, SpwHistoryPage, period_label);
  gtk_widget_class_bind_template_child (widget_class, SpwHistoryPage, freeze_label);
  gtk_widget_class_bind_template_child (widget_class, SpwHistoryPage, card);
  gtk_widget_class_bind_template_child (widget_class, SpwHistoryPage, chart);
  gtk_widget_class_bind_template_child (widget_class, SpwHistoryPage, legend);
  gtk_widget_class_bind_template_child (widget_class, SpwHistoryPage, lists);
  gtk_widget_class_bind_template_child (widget_class, SpwHistoryPage, remedies);
  gtk_widget_class_bind_template_child (widget_class, SpwHistoryPage, faults);
  gtk_widget_class_bind_template_child (widget_class, SpwHistoryPage, episodes);
  gtk_widget_class_bind_template_child (widget_class, SpwHistoryPage, no_episodes);
  gtk_widget_class_bind_template_child (widget_class, SpwHistoryPage, jobs);
  gtk_widget_class_bind_template_callback (widget_class, show_cursor);
  gtk_widget_class_bind_template_callback (widget_class, read_again);
  gtk_widget_class_bind_template_callback (widget_class, job_activated_cb);
  gtk_widget_class_bind_template_callback (widget_class, zoomed_cb);
  gtk_widget_class_bind_template_callback (widget_class, episode_activated_cb);
}

static void
spw_history_page_init (SpwHistoryPage *self)
{
  self->period = spw_period_fitting ();
  gtk_widget_init_template (GTK_WIDGET (self));
}

/* Call it once, before the page is shown. */
void
spw_history_page_set_session (SpwHistoryPage *self, SpwMachine *machine)
{
  self->machine = g_object_ref (machine);
  g_signal_connect_object (machine, "history-changed", G_CALLBACK (read_again), self,
                           G_CONNECT_SWAPPED);
}

/* Shows the last minutes of a run that stopped at @time_ms, and says why. */
void
spw_history_page_show_freeze (SpwHistoryPage *self, gint64 time_ms)
{
  g_autofree char *text = spw_describe_freeze (time_ms);

  set_period (self,
              spw_period_between (time_ms - BEFORE_FREEZE_MS, time_ms + BEFORE_FREEZE_MS / 20));
  self->freeze_ms = time_ms;
  gtk_label_set_label (self->freeze_label, text);
  gtk_widget_set_visible (GTK_WIDGET (self->freeze_label), TRUE);
}
