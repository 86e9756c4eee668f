/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/dbus/spw-bus-service.h"

#include <glib/gi18n.h>

#include "watcher/dbus/spw-bus-gpus.h"
#include "watcher/spw-dbus.h"

/* Not the app's own name, which `serve` must leave free. The second comer waits in the queue. */
#define BUS_NAME APP_ID ".Monitor"
#define BUS_PATH APP_PATH "/Monitor"
#define ERROR_FAILED APP_ID ".Error.Failed"
#define ERROR_UNCONFIRMED APP_ID ".Error.Unconfirmed"

struct _SpwBusService
{
  GObject parent_instance;

  SpwDbusMonitor1 *skeleton;
  GDBusObjectManagerServer *manager;
  GPtrArray *sessions; /* of SpwSession */
};

static guint mute_signal;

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

  for (guint i = 0; i < self->sessions->len; i++)
    {
      SpwSession *session = g_ptr_array_index (self->sessions, i);
      const SpwSnapshot *snapshot = spw_monitor_get_snapshot (spw_session_get_monitor (session));

      for (guint j = 0; snapshot != NULL && j < snapshot->models->len; j++)
        {
          const SpwModelSample *model = g_ptr_array_index (snapshot->models, j);

          g_variant_builder_add (&list, "(ssssb)",
                                 spw_source_get_key (spw_session_get_source (session)),
                                 or_empty (model->server), or_empty (model->name),
                                 or_empty (model->state), model->can_unload);
        }
    }

  spw_dbus_monitor1_set_models (self->skeleton, g_variant_builder_end (&list));
}

static void
update_most_pressed (SpwBusService *self)
{
  g_autofree char *path = g_strdup ("/");
  double most = -INFINITY;

  for (guint i = 0; i < self->sessions->len; i++)
    {
      SpwMonitor *monitor = spw_session_get_monitor (self->sessions->pdata[i]);
      const SpwSnapshot *snapshot = spw_monitor_get_snapshot (monitor);

      for (guint j = 0; snapshot != NULL && j < snapshot->devices->len; j++)
        {
          const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, j);
          double pressure = spw_device_verdict_get_pressure (
              &spw_monitor_get_verdict (monitor)->devices[j], device);

          if (pressure <= most)
            continue;

          most = pressure;
          g_free (path);
          path = spw_bus_gpus_get_path (
              self->manager, spw_source_get_key (spw_monitor_get_source (monitor)), device->id);
        }
    }

  spw_dbus_monitor1_set_most_pressed (self->skeleton, path);
}

static void
update_monitor (SpwBusService *self)
{
  update_models (self);
  update_most_pressed (self);
}

static void
publish (SpwBusService *self, SpwMonitor *monitor)
{
  spw_bus_gpus_update (self->manager, spw_monitor_get_source (monitor),
                       spw_monitor_get_snapshot (monitor), spw_monitor_get_verdict (monitor));
  update_monitor (self);
}

static void
updated_cb (SpwBusService *self, SpwMonitor *monitor)
{
  if (spw_monitor_has_news (monitor))
    publish (self, monitor);
}

static void
configured_cb (SpwBusService *self, SpwMonitor *monitor)
{
  spw_dbus_monitor1_set_muted_until (self->skeleton, spw_monitor_get_config (monitor)->muted_until);
}

static SpwSession *
find_session (SpwBusService *self, const char *source)
{
  for (guint i = 0; i < self->sessions->len; i++)
    if (g_str_equal (spw_source_get_key (spw_session_get_source (self->sessions->pdata[i])),
                     source))
      return self->sessions->pdata[i];

  return NULL;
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
  SpwSession *session = find_session (self, source);
  g_autoptr (GError) error = NULL;

  if (session == NULL || !spw_action_kind_get_type (action->kind)->has_target (action))
    g_dbus_method_invocation_return_error_literal (
        invocation, G_DBUS_ERROR, G_DBUS_ERROR_INVALID_ARGS,
        session == NULL ? _ ("No such source is being watched.") : _ ("That is not a PID."));
  else if (!spw_action_check (action, spw_monitor_get_snapshot (spw_session_get_monitor (session)),
                              &error))
    g_dbus_method_invocation_return_dbus_error (invocation, ERROR_UNCONFIRMED, error->message);
  else
    spw_source_act_async (spw_session_get_source (session), action, acted_cb, invocation);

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
  g_signal_emit (self, mute_signal, 0, muted);
  spw_dbus_monitor1_complete_mute (self->skeleton, invocation);

  return G_DBUS_METHOD_INVOCATION_HANDLED;
}

void
spw_bus_service_add (SpwBusService *self, SpwSession *session)
{
  SpwMonitor *monitor = spw_session_get_monitor (session);

  g_ptr_array_add (self->sessions, g_object_ref (session));
  g_signal_connect_object (monitor, "updated", G_CALLBACK (updated_cb), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (monitor, "configured", G_CALLBACK (configured_cb), self,
                           G_CONNECT_SWAPPED);
  configured_cb (self, monitor);
  if (spw_monitor_get_snapshot (monitor) != NULL)
    publish (self, monitor);
}

void
spw_bus_service_remove (SpwBusService *self, SpwSession *session)
{
  g_signal_handlers_disconnect_by_data (spw_session_get_monitor (session), self);
  spw_bus_gpus_remove (self->manager, spw_source_get_key (spw_session_get_source (session)));
  g_ptr_array_remove (self->sessions, session);
  update_monitor (self);
}

static void
spw_bus_service_finalize (GObject *object)
{
  SpwBusService *self = SPW_BUS_SERVICE (object);

  g_dbus_interface_skeleton_unexport (G_DBUS_INTERFACE_SKELETON (self->skeleton));
  g_object_unref (self->skeleton);
  g_object_unref (self->manager);
  g_ptr_array_unref (self->sessions);

  G_OBJECT_CLASS (spw_bus_service_parent_class)->finalize (object);
}

static void
spw_bus_service_class_init (SpwBusServiceClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = spw_bus_service_finalize;

  mute_signal = g_signal_new ("mute", SPW_TYPE_BUS_SERVICE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                              G_TYPE_NONE, 1, G_TYPE_BOOLEAN);
}

static void
spw_bus_service_init (SpwBusService *self)
{
  self->sessions = g_ptr_array_new_with_free_func (g_object_unref);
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
  update_monitor (self);
}

SpwBusService *
spw_bus_service_new (GDBusConnection *connection)
{
  SpwBusService *self = g_object_new (SPW_TYPE_BUS_SERVICE, NULL);
  g_autoptr (GError) error = NULL;

  g_dbus_interface_skeleton_export (G_DBUS_INTERFACE_SKELETON (self->skeleton), connection,
                                    BUS_PATH, &error);
  g_assert_no_error (error);
  g_dbus_object_manager_server_set_connection (self->manager, connection);

  /* The name goes with the process. g_bus_unown_name() would wait for a bus that may hang. */
  g_dbus_connection_call (connection, "org.freedesktop.DBus", "/org/freedesktop/DBus",
                          "org.freedesktop.DBus", "RequestName",
                          g_variant_new ("(su)", BUS_NAME, G_BUS_NAME_OWNER_FLAGS_NONE), NULL,
                          G_DBUS_CALL_FLAGS_NONE, -1, NULL, NULL, NULL);

  return self;
}
