/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/now/spw-guard-row.h"

#include <glib/gi18n.h>

struct _SpwGuardRow
{
  SpwDeviceBin parent_instance;

  GtkImage *icon;
  GtkLabel *state;
  GtkWidget *button;

  SpwMachine *machine;
  GSettings *settings;
};

static const char *const mode_sentences[SPW_N_GUARD_MODES] = {
  [SPW_GUARD_OFF] = N_ ("The guard is off"),
  [SPW_GUARD_UNLOAD] = N_ ("The guard is on, and may unload a model"),
  [SPW_GUARD_PAUSE] = N_ ("The guard is on, and may pause a program"),
  [SPW_GUARD_END] = N_ ("The guard is on, and may end a program"),
};

G_DEFINE_FINAL_TYPE (SpwGuardRow, spw_guard_row, SPW_TYPE_DEVICE_BIN)

/* @label is NULL for no button. */
static void
show (SpwGuardRow *self,
      const char *sentence,
      const char *label,
      const char *action,
      gboolean is_suggested)
{
  gtk_label_set_label (self->state, sentence);
  spw_widget_set_tooltip (self->state, sentence);
  gtk_widget_set_child_visible (self->button, label != NULL);
  if (label == NULL || g_strcmp0 (label, gtk_button_get_label (GTK_BUTTON (self->button))) != 0)
    gtk_button_set_label (GTK_BUTTON (self->button), label != NULL ? label : "");
  gtk_actionable_set_action_name (GTK_ACTIONABLE (self->button), action);
  spw_widget_set_variant (self->button, is_suggested ? "suggested-action" : NULL);
}

static void
show_pause (SpwGuardRow *self, const SpwProcessSample *paused)
{
  /* Translators: %s is a program's name */
  g_autofree char *sentence = g_strdup_printf (_ ("The guard paused %s"), paused->label);

  spw_image_set_icon (self->icon, "media-playback-pause-symbolic");
  show (self, sentence, _ ("_Resume"), "win.resume-paused", TRUE);
}

/* Preferences are about this computer's guard alone. An overflow makes their button stand out. */
static void
show_mode (SpwGuardRow *self, SpwGuardMode mode)
{
  SpwSource *source = spw_machine_get_source (self->machine);
  gboolean is_off = mode == SPW_GUARD_OFF;

  spw_image_set_icon (self->icon, is_off ? "security-low-symbolic" : "security-high-symbolic");
  if (!spw_source_is_live (source) || spw_source_get_host (source) != NULL)
    show (self, _ (mode_sentences[mode]), NULL, NULL, FALSE);
  else if (is_off)
    show (self, _ (mode_sentences[mode]), _ ("Turn On…"), "app.guard-preferences",
          spw_machine_has_overflowed (self->machine) &&
              !g_settings_get_boolean (self->settings, "guard-offered"));
  else
    show (self, _ (mode_sentences[mode]), _ ("Change…"), "app.guard-preferences", FALSE);
}

static void
spw_guard_row_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  SpwGuardRow *self = SPW_GUARD_ROW (bin);
  const SpwProcessSample *paused = spw_machine_find_paused_by_guard (self->machine);
  const char *name = spw_machine_get_state (self->machine)->guard;
  SpwGuardMode mode;

  if (paused != NULL)
    show_pause (self, paused);
  else if (name != NULL && spw_guard_mode_parse (name, &mode))
    show_mode (self, mode);
  else
    {
      spw_image_set_icon (self->icon, "security-low-symbolic");
      show (self, _ ("No guard is known to watch this machine"), NULL, NULL, FALSE);
    }
}

static void
spw_guard_row_dispose (GObject *object)
{
  G_OBJECT_CLASS (spw_guard_row_parent_class)->dispose (object);

  g_clear_object (&SPW_GUARD_ROW (object)->machine);
  g_clear_object (&SPW_GUARD_ROW (object)->settings);
}

static void
spw_guard_row_class_init (SpwGuardRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_guard_row_dispose;
  SPW_DEVICE_BIN_CLASS (klass)->refresh = spw_guard_row_refresh;

  spw_widget_class_set_template (widget_class, "spw-guard-row");
  gtk_widget_class_bind_template_child (widget_class, SpwGuardRow, icon);
  gtk_widget_class_bind_template_child (widget_class, SpwGuardRow, state);
  gtk_widget_class_bind_template_child (widget_class, SpwGuardRow, button);
}

static void
spw_guard_row_init (SpwGuardRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

/* Call it once, before it is shown. A recording has no guard, so there it stays hidden. */
void
spw_guard_row_set_up (SpwGuardRow *self, SpwMachine *machine, GSettings *settings)
{
  self->machine = g_object_ref (machine);
  self->settings = g_object_ref (settings);
  gtk_widget_set_visible (GTK_WIDGET (self), spw_source_get_kind (spw_machine_get_source (
                                                 machine)) != SPW_SOURCE_RECORDING);
}
