/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/dbus/spw-bus-service.h"

#include <glib/gi18n.h>

#include "base/platform/spw-session-bus.h"
#include "settings/spw-settings.h"
#include "watcher/dbus/spw-bus-gpus.h"
#include "watcher/spw-dbus.h"

/* The watcher of a sysroot waits in the queue behind that of the machine. */
#define BUS_NAME APP_ID ".Monitor"
#define BUS_PATH APP_PATH "/Monitor"
#define ERROR_FAILED APP_ID ".Error.Failed"
#define ERROR_UNCONFIRMED APP_ID ".Error.Unconfirmed"

struct _SpwBusService
{
  GObject parent_instance;

  SpwDbusMonitor1 *skeleton;
  GDBusObjectManagerServer *manager;
  SpwWatchlist *watchlist;
  GSettings *settings; /* nullable */
};

G_DEFINE_FINAL_TYPE (SpwBusService, spw_bus_service, G_TYPE_OBJECT)

static const char *
or_empty (const char *text)
{
  return text != NULL ? text : "";
}

static void
update_models (SpwBusService *self)
{
  GVariantBuilder list = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(ssssb)"));
  SpwMonitor *monitor;

  for (guint i = 0; (monitor = spw_watchlist_get (self->watchlist, i)) != NULL; i++)
    {
      const SpwSnapshot *snapshot = spw_monitor_get_snapshot (monitor);

      for (guint j = 0; snapshot != NULL && j < snapshot->models->len; j++)
        {
          const SpwModelSample *model = g_ptr_array_index (snapshot->models, j);

          g_variant_builder_add (&list, "(ssssb)",
                                 spw_source_get_key (spw_monitor_get_source (monitor)),
                                 or_empty (model->server), or_empty (model->name),
                                 or_empty (model->state), model->can_unload);
        }
    }

  spw_dbus_monitor1_set_models (self->skeleton, g_variant_builder_end (&list));
}

static void
update_most_pressed (SpwBusService *self)
{
  g_autofree char *path = NULL;
  SpwWatchedGpu gpu;

  if (spw_watchlist_find_most_pressed (self->watchlist, &gpu))
    path = spw_bus_gpus_get_path (self->manager, spw_source_get_key (gpu.source), gpu.device->id);

  spw_dbus_monitor1_set_most_pressed (self->skeleton, path != NULL ? path : "/");
}

/* @monitor is nullable. */
static void
updated_cb (SpwBusService *self, SpwMonitor *monitor)
{
  if (monitor != NULL && spw_monitor_get_snapshot (monitor) != NULL)
    spw_bus_gpus_update (self->manager, spw_monitor_get_source (monitor),
                         spw_monitor_get_snapshot (monitor), spw_monitor_get_verdict (monitor));

  update_models (self);
  update_most_pressed (self);
}

static void
removed_cb (SpwBusService *self, SpwMonitor *monitor)
{
  spw_bus_gpus_remove (self->manager, spw_source_get_key (spw_monitor_get_source (monitor)));
}

static void
acted_cb (GObject *source, GAsyncResult *result, gpointer invocation)
{
  g_autoptr (GError) error = NULL;
  SpwOutcome outcome = spw_source_act_finish (SPW_SOURCE (source), result, &error);

  if (error != NULL)
    g_dbus_method_invocation_return_dbus_error (invocation, ERROR_FAILED, error->message);
  else
    g_dbus_method_invocation_return_value (invocation,
                                           g_variant_new ("(s)", spw_outcome_to_string (outcome)));
}

static gboolean
act (SpwBusService *self,
     GDBusMethodInvocation *invocation,
     const char *source,
     const SpwAction *action)
{
  SpwMonitor *monitor = spw_watchlist_find (self->watchlist, source);
  g_autoptr (GError) error = NULL;

  if (monitor == NULL || !spw_action_kind_get_type (action->kind)->has_target (action))
    g_dbus_method_invocation_return_error_literal (
        invocation, G_DBUS_ERROR, G_DBUS_ERROR_INVALID_ARGS,
        monitor == NULL ? _ ("No such source is being watched.") : _ ("That is not a PID."));
  else if (!spw_action_check (action, spw_monitor_get_snapshot (monitor), &error))
    g_dbus_method_invocation_return_dbus_error (invocation, ERROR_UNCONFIRMED, error->message);
  else
    spw_source_act_async (spw_monitor_get_source (monitor), action, acted_cb, invocation);

  return G_DBUS_METHOD_INVOCATION_HANDLED;
}

static gboolean
end_cb (SpwBusService *self,
        GDBusMethodInvocation *invocation,
        const char *source,
        gint64 pid,
        gint64 start_ticks,
        gboolean force,
        gboolean confirmed)
{
  return act (self, invocation, source,
              &(SpwAction){ SPW_ACTION_END, pid, MAX (start_ticks, SPW_UNKNOWN), force,
                            .is_confirmed = confirmed });
}

static gboolean
pause_cb (SpwBusService *self,
          GDBusMethodInvocation *invocation,
          const char *source,
          gint64 pid,
          gint64 start_ticks,
          gboolean confirmed)
{
  return act (self, invocation, source,
              &(SpwAction){ SPW_ACTION_PAUSE, pid, MAX (start_ticks, SPW_UNKNOWN),
                            .is_confirmed = confirmed });
}

static gboolean
resume_cb (SpwBusService *self,
           GDBusMethodInvocation *invocation,
           const char *source,
           gint64 pid,
           gint64 start_ticks)
{
  return act (self, invocation, source,
              &(SpwAction){ SPW_ACTION_RESUME, pid, MAX (start_ticks, SPW_UNKNOWN) });
}

static gboolean
unload_cb (SpwBusService *self,
           GDBusMethodInvocation *invocation,
           const char *source,
           const char *server,
           const char *model)
{
  return act (self, invocation, source,
              &(SpwAction){ SPW_ACTION_UNLOAD, .server = server, .model = model });
}

static gboolean
mute_cb (SpwBusService *self, GDBusMethodInvocation *invocation, gboolean muted)
{
  if (self->settings != NULL)
    spw_settings_set_muted (self->settings, muted);
  spw_dbus_monitor1_complete_mute (self->skeleton, invocation);

  return G_DBUS_METHOD_INVOCATION_HANDLED;
}

static void
spw_bus_service_finalize (GObject *object)
{
  SpwBusService *self = SPW_BUS_SERVICE (object);

  g_dbus_interface_skeleton_unexport (G_DBUS_INTERFACE_SKELETON (self->skeleton));
  g_object_unref (self->skeleton);
  g_object_unref (self->manager);
  g_object_unref (self->watchlist);
  g_clear_object (&self->settings);

  G_OBJECT_CLASS (spw_bus_service_parent_class)->finalize (object);
}

static void
spw_bus_service_class_init (SpwBusServiceClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = spw_bus_service_finalize;
}

static void
spw_bus_service_init (SpwBusService *self)
{
  self->manager = g_dbus_object_manager_server_new (BUS_PATH);
  self->skeleton = spw_dbus_monitor1_skeleton_new ();
  g_signal_connect_object (self->skeleton, "handle-end", G_CALLBACK (end_cb), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->skeleton, "handle-pause", G_CALLBACK (pause_cb), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->skeleton, "handle-resume", G_CALLBACK (resume_cb), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->skeleton, "handle-unload", G_CALLBACK (unload_cb), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->skeleton, "handle-mute", G_CALLBACK (mute_cb), self,
                           G_CONNECT_SWAPPED);
}

/* @settings is nullable. The name goes with @connection. */
SpwBusService *
spw_bus_service_new (GDBusConnection *connection, SpwWatchlist *watchlist, GSettings *settings)
{
  SpwBusService *self = g_object_new (SPW_TYPE_BUS_SERVICE, NULL);
  g_autoptr (GError) error = NULL;

  self->watchlist = g_object_ref (watchlist);
  g_signal_connect_object (watchlist, "updated", G_CALLBACK (updated_cb), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (watchlist, "removed", G_CALLBACK (removed_cb), self, G_CONNECT_SWAPPED);
  if (g_set_object (&self->settings, settings))
    g_settings_bind (settings, "muted-until", self->skeleton, "muted-until", G_SETTINGS_BIND_GET);

  updated_cb (self, NULL);
  for (guint i = 0; spw_watchlist_get (watchlist, i) != NULL; i++)
    updated_cb (self, spw_watchlist_get (watchlist, i));

  g_dbus_interface_skeleton_export (G_DBUS_INTERFACE_SKELETON (self->skeleton), connection,
                                    BUS_PATH, &error);
  g_assert_no_error (error);
  g_dbus_object_manager_server_set_connection (self->manager, connection);

  spw_session_bus_request_name (connection, BUS_NAME, G_BUS_NAME_OWNER_FLAGS_NONE);

  return self;
}
