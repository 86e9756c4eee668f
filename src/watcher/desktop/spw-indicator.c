/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/desktop/spw-indicator.h"

#include "base/platform/spw-program.h"
#include "base/platform/spw-sandbox.h"
#include "base/spw-text.h"

#define UUID "indicator@spillway.github.io"
#define ZIP UUID ".shell-extension.zip"
#define INTERFACE "org.gnome.Shell.Extensions"

/* Of the Shell's ExtensionState. */
enum
{
  EXTENSION_ERROR = 3,
  EXTENSION_OUT_OF_DATE = 4,
};

struct _SpwIndicator
{
  GObject parent_instance;

  GCancellable *cancellable;
  GDBusProxy *shell; /* NULL until it is made */
  SpwIndicatorState state;
};

G_DEFINE_FINAL_TYPE (SpwIndicator, spw_indicator, G_TYPE_OBJECT)

static guint changed_signal;

/* Whether the desktop is GNOME. */
gboolean
spw_indicator_is_supported (void)
{
  const char *names = g_getenv ("XDG_CURRENT_DESKTOP");
  g_auto (GStrv) desktops = g_strsplit (names != NULL ? names : "", ":", -1);

  return g_strv_contains ((const char *const *) desktops, "GNOME");
}

/* NULL if Spillway is installed, and the extension with it. The Shell does not look into a Flatpak
 * or a build folder. */
char *
spw_indicator_get_install_command (void)
{
  g_autofree char *path = spw_program_is_sandboxed ()
                              ? spw_sandbox_get_host_path ("/app/share/spillway/" ZIP)
                              : spw_program_get_sibling ("../data/gnome-shell/" ZIP);
  g_autofree char *quoted = spw_text_quote (path);

  if (!spw_program_is_sandboxed () && !g_file_test (path, G_FILE_TEST_EXISTS))
    return NULL;

  return g_strconcat ("gnome-extensions install --force ", quoted, NULL);
}

static void
set_state (SpwIndicator *self, SpwIndicatorState state)
{
  if (self->state == state)
    return;

  self->state = state;
  g_signal_emit (self, changed_signal, 0);
}

static SpwIndicatorState
parse_info (GVariant *reply)
{
  g_autoptr (GVariant) info = NULL;
  gboolean is_enabled = FALSE, can_change = TRUE;
  double state;

  if (reply == NULL || !g_variant_is_of_type (reply, G_VARIANT_TYPE ("(a{sv})")))
    return SPW_INDICATOR_NO_ANSWER;

  info = g_variant_get_child_value (reply, 0);
  if (!g_variant_lookup (info, "state", "d", &state))
    return SPW_INDICATOR_NOT_FOUND;
  if ((int) state == EXTENSION_ERROR || (int) state == EXTENSION_OUT_OF_DATE)
    return SPW_INDICATOR_BROKEN;

  g_variant_lookup (info, "enabled", "b", &is_enabled);
  g_variant_lookup (info, "canChange", "b", &can_change);
  if (is_enabled)
    return SPW_INDICATOR_ON;

  return can_change ? SPW_INDICATOR_OFF : SPW_INDICATOR_BLOCKED;
}

static void
info_cb (GObject *shell, GAsyncResult *result, gpointer self)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply = g_dbus_proxy_call_finish (G_DBUS_PROXY (shell), result, &error);

  if (!g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    set_state (self, parse_info (reply));
}

static void
call (SpwIndicator *self, const char *method, GAsyncReadyCallback callback)
{
  g_dbus_proxy_call (self->shell, method, g_variant_new ("(s)", UUID), G_DBUS_CALL_FLAGS_NONE, -1,
                     self->cancellable, callback, self);
}

static void
ask (SpwIndicator *self)
{
  call (self, "GetExtensionInfo", info_cb);
}

static void
proxy_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  SpwIndicator *self = user_data;
  g_autoptr (GError) error = NULL;
  GDBusProxy *shell = g_dbus_proxy_new_finish (result, &error);

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;
  if (shell == NULL)
    {
      set_state (self, SPW_INDICATOR_NO_ANSWER);
      return;
    }

  self->shell = shell;
  g_signal_connect_object (shell, "g-signal::ExtensionStateChanged", G_CALLBACK (ask), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (shell, "notify::g-name-owner", G_CALLBACK (ask), self,
                           G_CONNECT_SWAPPED);
  ask (self);
}

static void
spw_indicator_finalize (GObject *object)
{
  SpwIndicator *self = SPW_INDICATOR (object);

  g_cancellable_cancel (self->cancellable);
  g_object_unref (self->cancellable);
  g_clear_object (&self->shell);

  G_OBJECT_CLASS (spw_indicator_parent_class)->finalize (object);
}

static void
spw_indicator_class_init (SpwIndicatorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = spw_indicator_finalize;

  changed_signal = g_signal_new ("changed", SPW_TYPE_INDICATOR, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);
}

static void
spw_indicator_init (SpwIndicator *self)
{
  self->cancellable = g_cancellable_new ();
}

/* Returns NULL unless the desktop is GNOME and there is a @connection. A sandbox may reach only the
 * Shell's service for extensions, which is a further process, so elsewhere the Shell itself is
 * asked. */
SpwIndicator *
spw_indicator_new (GDBusConnection *connection)
{
  gboolean is_sandboxed = spw_program_is_sandboxed ();
  SpwIndicator *self;

  if (connection == NULL || !spw_indicator_is_supported ())
    return NULL;

  self = g_object_new (SPW_TYPE_INDICATOR, NULL);
  g_dbus_proxy_new (connection, G_DBUS_PROXY_FLAGS_DO_NOT_LOAD_PROPERTIES, NULL,
                    is_sandboxed ? INTERFACE : "org.gnome.Shell",
                    is_sandboxed ? "/org/gnome/Shell/Extensions" : "/org/gnome/Shell", INTERFACE,
                    self->cancellable, proxy_cb, self);
  return self;
}

SpwIndicatorState
spw_indicator_get_state (SpwIndicator *self)
{
  g_return_val_if_fail (SPW_IS_INDICATOR (self), SPW_INDICATOR_UNKNOWN);

  return self->state;
}

/* The Shell reports a change by its signal, so only a refusal is acted on here. */
static void
switched_cb (GObject *shell, GAsyncResult *result, gpointer self)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply = g_dbus_proxy_call_finish (G_DBUS_PROXY (shell), result, &error);
  g_autoptr (GVariant) done = g_variant_ref_sink (g_variant_new ("(b)", TRUE));

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;

  if (reply == NULL || !g_variant_equal (reply, done))
    set_state (self, SPW_INDICATOR_NO_ANSWER);
}

/* Only while the state is on or off. */
void
spw_indicator_set_enabled (SpwIndicator *self, gboolean enabled)
{
  g_return_if_fail (SPW_IS_INDICATOR (self) && self->shell != NULL);

  call (self, enabled ? "EnableExtension" : "DisableExtension", switched_cb);
}
