/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/desktop/tray/spw-tray.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "base/spw-text.h"
#include "client/objects/spw-holders.h"
#include "snapshot/wording/spw-phrases.h"
#include "snapshot/wording/spw-trouble-phrases.h"
#include "watcher/desktop/spw-activation-token.h"
#include "watcher/desktop/tray/spw-bus.h"
#include "watcher/desktop/tray/spw-gauge.h"
#include "watcher/desktop/tray/spw-tray-items.h"
#include "watcher/desktop/tray/spw-tray-menu.h"

#define ITEM_INTERFACE "org.kde.StatusNotifierItem"
#define ITEM_PATH "/StatusNotifierItem"
#define WATCHER_NAME "org.kde.StatusNotifierWatcher"
#define WATCHER_PATH "/StatusNotifierWatcher"
#define INDICATOR_NAME APP_ID ".Indicator"

#define TOOLTIP_HOLDERS 3

struct _SpwTray
{
  GObject parent_instance;

  GDBusConnection *connection;
  GActionGroup *actions; /* outlives the tray */
  SpwWatchlist *watchlist;

  guint export_id;
  guint watch_id;
  guint indicator_id;
  gboolean has_watcher;
  gboolean has_indicator;

  /* As the panel has them. */
  SpwTrayMenu *menu;
  gboolean is_active;
  SpwGauge gauge;
  GVariant *tooltip;
};

G_DEFINE_FINAL_TYPE (SpwTray, spw_tray, G_TYPE_OBJECT)

static double
get_fullness (const SpwDeviceSample *sample)
{
  return spw_size_to_double (spw_size_subtract (sample->capacity, sample->free)) /
         spw_size_to_double (sample->capacity);
}

static void
emit (SpwTray *self, const char *signal)
{
  g_dbus_connection_emit_signal (self->connection, NULL, ITEM_PATH, ITEM_INTERFACE, signal, NULL,
                                 NULL);
}

static void
update_gauge (SpwTray *self, const SpwWatchedGpu *gpu)
{
  SpwGauge gauge = { SPW_SEVERITY_NONE, 0 };

  if (gpu != NULL)
    gauge.severity = gpu->verdict->severity;
  if (gpu != NULL && gauge.severity == SPW_SEVERITY_NONE)
    gauge.fill = (guint) lround (fmax (get_fullness (gpu->device), 0) * SPW_GAUGE_STEPS);

  if (gauge.severity == self->gauge.severity && gauge.fill == self->gauge.fill)
    return;

  self->gauge = gauge;
  emit (self, "NewIcon");
}

/* Escapes the text only if it needs that. Most panels read the text as markup. Plasma does only if
 * it begins with a tag, and then runs the lines together, so text that needs no escaping goes as it
 * is. */
static char *
escape_for_tooltip (const char *text)
{
  g_autofree char *escaped = spw_text_escape_markup (text);
  GString *markup = g_string_new (escaped);

  if (!g_str_equal (escaped, text))
    {
      g_string_replace (markup, "\n", " ·\n", 0);
      g_string_prepend (markup, "<b></b>");
    }

  return g_string_free (markup, FALSE);
}

static char *
format_tooltip_markup (const SpwWatchedGpu *gpu)
{
  g_autofree char *title = spw_describe_gpu (gpu->snapshot, gpu->device);
  g_autoptr (GString) text = g_string_new (spw_source_get_title (gpu->source));
  g_autofree char *used = spw_describe_used (gpu->device);
  SpwHolders holders = { 0 };

  spw_holders_update (&holders, gpu->device);
  g_string_append_printf (text, "%s%s", text->len > 0 ? "\n" : "", title);
  if (used != NULL)
    g_string_append_printf (text, "\n%s", used);
  for (guint i = 0; i < MIN (holders.n_top, TOOLTIP_HOLDERS); i++)
    {
      g_autofree char *size = spw_format_size (holders.top[i].size);
      g_autofree char *name = spw_describe_process (gpu->snapshot, holders.top[i].app);

      g_string_append_c (text, '\n');
      g_string_append_printf (text, _ ("%s: %s"), name, size);
    }

  return escape_for_tooltip (text->str);
}

/* "GPU: 0.9 GiB free · Critical" */
static char *
format_tooltip_title (const SpwWatchedGpu *gpu)
{
  g_autofree char *summary = spw_summarize_gpu (gpu->device, gpu->verdict);

  return g_strdup_printf (_ ("%s: %s"), _ ("GPU"), summary);
}

/* Sets the tooltip. Panels differ over whether its title is markup, so that holds our own words
 * only. */
static void
update_tooltip (SpwTray *self, const SpwWatchedGpu *gpu)
{
  g_autofree char *title = gpu != NULL ? format_tooltip_title (gpu) : g_strdup (_ ("No GPU found"));
  g_autofree char *markup = gpu != NULL ? format_tooltip_markup (gpu) : g_strdup ("");
  g_autoptr (GVariant) before = self->tooltip;

  self->tooltip = g_variant_ref_sink (g_variant_new ("(sa(iiay)ss)", "", NULL, title, markup));
  if (before != NULL && !g_variant_equal (before, self->tooltip))
    emit (self, "NewToolTip");
}

/* Redraws the icon, the tooltip and the menu, if there is a panel to show them. */
static void
update (SpwTray *self)
{
  SpwWatchedGpu worst;
  const SpwWatchedGpu *gpu;

  if (self->tooltip != NULL && !(self->has_watcher && self->is_active))
    return;

  gpu = spw_watchlist_find_most_pressed (self->watchlist, &worst) ? &worst : NULL;
  update_gauge (self, gpu);
  update_tooltip (self, gpu);
  spw_tray_fill_menu (self->menu, self->watchlist);
}

static void
method_call_cb (GDBusConnection *connection,
                const char *sender,
                const char *path,
                const char *interface,
                const char *method,
                GVariant *parameters,
                GDBusMethodInvocation *invocation,
                gpointer user_data)
{
  const char *token;

  if (g_str_equal (method, "ProvideXdgActivationToken"))
    {
      g_variant_get (parameters, "(&s)", &token);
      spw_activation_token_set (token);
    }
  else if (g_str_equal (method, "Activate"))
    g_action_group_activate_action (SPW_TRAY (user_data)->actions, "toggle-window", NULL);

  g_dbus_method_invocation_return_value (invocation, NULL);
}

/* Returns the item's status. An item cannot leave the tray while its process is on the bus, but a
 * passive one is hidden. */
static const char *
get_status (SpwTray *self)
{
  return self->is_active ? "Active" : "Passive";
}

static void
update_status (SpwTray *self)
{
  gboolean is_active = spw_watchlist_get (self->watchlist, 0) != NULL && !self->has_indicator;

  if (self->is_active == is_active)
    return;

  self->is_active = is_active;
  update (self);
  if (self->export_id != 0)
    g_dbus_connection_emit_signal (self->connection, NULL, ITEM_PATH, ITEM_INTERFACE, "NewStatus",
                                   g_variant_new ("(s)", get_status (self)), NULL);
}

static GVariant *
get_property_cb (GDBusConnection *connection,
                 const char *sender,
                 const char *path,
                 const char *interface,
                 const char *name,
                 GError **error,
                 gpointer user_data)
{
  static const char *const texts[][2] = {
    { "Category", "Hardware" },
    { "Id", APP_ID },
    { "Title", "Spillway" },
    { "IconName", "" },
  };
  SpwTray *self = user_data;

  for (guint i = 0; i < G_N_ELEMENTS (texts); i++)
    if (g_str_equal (name, texts[i][0]))
      return g_variant_new_string (texts[i][1]);

  if (g_str_equal (name, "Status"))
    return g_variant_new_string (get_status (self));
  if (g_str_equal (name, "IconPixmap"))
    return spw_gauge_draw_pixmaps (&self->gauge);
  if (g_str_equal (name, "ToolTip"))
    return g_variant_ref (self->tooltip);
  if (g_str_equal (name, "Menu"))
    return g_variant_new_object_path (SPW_TRAY_MENU_PATH);

  return g_variant_new_boolean (FALSE);
}

/* Registers the item with the panel, also after each restart of that. A unique name needs no
 * permission in a sandbox. */
static void
watcher_appeared_cb (GDBusConnection *connection,
                     const char *name,
                     const char *owner,
                     gpointer user_data)
{
  SpwTray *self = user_data;

  self->has_watcher = TRUE;
  update (self);
  g_dbus_connection_call (connection, WATCHER_NAME, WATCHER_PATH, WATCHER_NAME,
                          "RegisterStatusNotifierItem",
                          g_variant_new ("(s)", g_dbus_connection_get_unique_name (connection)),
                          NULL, G_DBUS_CALL_FLAGS_NO_AUTO_START, -1, NULL, NULL, NULL);
}

static void
watcher_vanished_cb (GDBusConnection *connection, const char *name, gpointer user_data)
{
  SPW_TRAY (user_data)->has_watcher = FALSE;
}

static void
spw_tray_finalize (GObject *object)
{
  SpwTray *self = SPW_TRAY (object);

  g_clear_handle_id (&self->watch_id, g_bus_unwatch_name);
  g_clear_handle_id (&self->indicator_id, g_bus_unwatch_name);
  if (self->export_id != 0)
    g_dbus_connection_unregister_object (self->connection, self->export_id);
  spw_tray_menu_free (self->menu);
  g_clear_pointer (&self->tooltip, g_variant_unref);
  g_object_unref (self->watchlist);
  g_object_unref (self->connection);

  G_OBJECT_CLASS (spw_tray_parent_class)->finalize (object);
}

static void
spw_tray_class_init (SpwTrayClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = spw_tray_finalize;
}

static void
spw_tray_init (SpwTray *self)
{
}

static void
indicator_appeared_cb (GDBusConnection *connection,
                       const char *name,
                       const char *owner,
                       gpointer self)
{
  SPW_TRAY (self)->has_indicator = TRUE;
  update_status (self);
}

static void
indicator_vanished_cb (GDBusConnection *connection, const char *name, gpointer self)
{
  SPW_TRAY (self)->has_indicator = FALSE;
  update_status (self);
}

/* A panel hears of the item only once there is something to show. */
static void
watchlist_updated_cb (SpwTray *self)
{
  static const GDBusInterfaceVTable vtable = { method_call_cb, get_property_cb };

  update_status (self);
  update (self);
  if (self->export_id != 0 || spw_watchlist_get (self->watchlist, 0) == NULL)
    return;

  self->export_id = spw_bus_export (self->connection, ITEM_PATH, ITEM_INTERFACE, &vtable, self);
  self->watch_id =
      g_bus_watch_name_on_connection (self->connection, WATCHER_NAME, G_BUS_NAME_WATCHER_FLAGS_NONE,
                                      watcher_appeared_cb, watcher_vanished_cb, self, NULL);
}

/* The icon shows while @watchlist is not empty. */
SpwTray *
spw_tray_new (GDBusConnection *connection, GActionGroup *actions, SpwWatchlist *watchlist)
{
  SpwTray *self = g_object_new (SPW_TYPE_TRAY, NULL);

  self->connection = g_object_ref (connection);
  self->actions = actions;
  self->watchlist = g_object_ref (watchlist);
  self->menu = spw_tray_menu_new (connection, actions);
  self->indicator_id =
      g_bus_watch_name_on_connection (connection, INDICATOR_NAME, G_BUS_NAME_WATCHER_FLAGS_NONE,
                                      indicator_appeared_cb, indicator_vanished_cb, self, NULL);
  g_signal_connect_object (actions, "action-state-changed::mute", G_CALLBACK (update), self,
                           G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  g_signal_connect_object (watchlist, "updated", G_CALLBACK (watchlist_updated_cb), self,
                           G_CONNECT_SWAPPED);
  watchlist_updated_cb (self);

  return self;
}

/* Whether the desktop has a tray, or the indicator. */
gboolean
spw_tray_is_shown (SpwTray *self)
{
  return self->has_watcher || self->has_indicator;
}
