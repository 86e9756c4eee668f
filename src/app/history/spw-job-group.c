/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/history/spw-job-group.h"

#include <glib/gi18n.h>

#include "app/widgets/spw-fact-row.h"
#include "history/spw-job-phrases.h"

struct _SpwJobGroup
{
  AdwPreferencesGroup parent_instance;

  GtkEditable *search;
  GtkListBox *list;
  GtkLabel *placeholder;

  GPtrArray *jobs; /* of SpwJobRecord; nullable */
};

enum
{
  SIGNAL_SEARCH_CHANGED,
  SIGNAL_JOB_ACTIVATED,
  N_SIGNALS
};

static guint signals[N_SIGNALS];

G_DEFINE_FINAL_TYPE (SpwJobGroup, spw_job_group, ADW_TYPE_PREFERENCES_GROUP)

static const char *
describe_absence (const SpwHistoryRange *range)
{
  gboolean is_search = range->job_search != NULL && *range->job_search != '\0';

  return is_search ? _ ("No job of that name has been recorded.") : _ ("No job ran in this view.");
}

static char *
describe_details (const SpwJobRecord *job)
{
  g_autofree char *memory = spw_describe_job_memory (job);
  g_autofree char *origin =
      spw_job_record_is (job, SPW_JOB_ENDED) ? spw_describe_job_origin (job) : NULL;

  return g_strjoin (" ", memory, origin, NULL);
}

/* The rows stay, so that the focus does when the list is read again. */
void
spw_job_group_show (SpwJobGroup *self, const SpwHistoryRange *range)
{
  int n_rows = MIN ((int) range->jobs->len, SPW_RANGE_JOBS);
  GtkListBoxRow *row;

  g_clear_pointer (&self->jobs, g_ptr_array_unref);
  self->jobs = g_ptr_array_ref (range->jobs);
  for (int i = 0; i < n_rows; i++)
    {
      g_autofree char *title = spw_describe_job_state (self->jobs->pdata[i]);
      g_autofree char *note = describe_details (self->jobs->pdata[i]);

      if (gtk_list_box_get_row_at_index (self->list, i) == NULL)
        gtk_list_box_append (self->list,
                             g_object_new (SPW_TYPE_FACT_ROW, "activatable", TRUE, NULL));
      spw_fact_row_set (SPW_FACT_ROW (gtk_list_box_get_row_at_index (self->list, i)), title, NULL,
                        note, FALSE);
    }

  while ((row = gtk_list_box_get_row_at_index (self->list, n_rows)) != NULL)
    gtk_list_box_remove (self->list, GTK_WIDGET (row));

  gtk_label_set_label (self->placeholder, describe_absence (range));
  gtk_widget_set_visible (GTK_WIDGET (self->placeholder), n_rows == 0);
  adw_preferences_group_set_description (
      ADW_PREFERENCES_GROUP (self),
      range->jobs->len > SPW_RANGE_JOBS ? _ ("Only the latest are listed.") : "");
}

const char *
spw_job_group_get_search (SpwJobGroup *self)
{
  return gtk_editable_get_text (self->search);
}

static void
search_changed_cb (SpwJobGroup *self)
{
  g_signal_emit (self, signals[SIGNAL_SEARCH_CHANGED], 0);
}

static void
row_activated_cb (SpwJobGroup *self, GtkListBoxRow *row)
{
  const SpwJobRecord *job = g_ptr_array_index (self->jobs, gtk_list_box_row_get_index (row));

  g_signal_emit (self, signals[SIGNAL_JOB_ACTIVATED], 0, job->begin_ms, job->end_ms,
                 job->gpus != NULL ? job->gpus[0] : NULL);
}

static void
spw_job_group_finalize (GObject *object)
{
  g_clear_pointer (&SPW_JOB_GROUP (object)->jobs, g_ptr_array_unref);

  G_OBJECT_CLASS (spw_job_group_parent_class)->finalize (object);
}

static void
spw_job_group_class_init (SpwJobGroupClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = spw_job_group_finalize;

  signals[SIGNAL_SEARCH_CHANGED] = g_signal_new (
      "search-changed", SPW_TYPE_JOB_GROUP, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  signals[SIGNAL_JOB_ACTIVATED] =
      g_signal_new ("job-activated", SPW_TYPE_JOB_GROUP, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                    G_TYPE_NONE, 3, G_TYPE_INT64, G_TYPE_INT64, G_TYPE_STRING);

  spw_widget_class_set_template (widget_class, "spw-job-group");
  gtk_widget_class_bind_template_child (widget_class, SpwJobGroup, search);
  gtk_widget_class_bind_template_child (widget_class, SpwJobGroup, list);
  gtk_widget_class_bind_template_child (widget_class, SpwJobGroup, placeholder);
  gtk_widget_class_bind_template_callback (widget_class, search_changed_cb);
  gtk_widget_class_bind_template_callback (widget_class, row_activated_cb);
}

static void
spw_job_group_init (SpwJobGroup *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
