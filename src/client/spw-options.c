/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/spw-options.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>

#include "base/platform/spw-program.h"
#include "base/spw-since.h"
#include "base/spw-text.h"
#include "client/recordings/spw-replay-source.h"
#include "client/remote/spw-agent-launcher.h"
#include "client/remote/spw-fallback-source.h"
#include "client/remote/spw-stream-source.h"
#include "client/spw-local-source.h"
#include "settings/spw-settings.h"

void
spw_options_clear (SpwOptions *self)
{
  g_clear_pointer (&self->sysroot, g_free);
  g_clear_pointer (&self->replay, g_free);
  g_clear_pointer (&self->connect, g_free);
  g_clear_pointer (&self->hosts, g_strfreev);
  g_clear_pointer (&self->remote_command, g_free);
  g_clear_pointer (&self->gpu, g_free);
  g_clear_pointer (&self->servers, g_strfreev);
  g_clear_pointer (&self->api_key, g_free);
}

/* How many options name another source than this machine. */
guint
spw_options_count_sources (const SpwOptions *self)
{
  return (self->sysroot != NULL) + (self->replay != NULL) + (self->connect != NULL) +
         (self->demo != FALSE);
}

/* Whether they name no other source than a sysroot, which stands in for this machine. */
gboolean
spw_options_is_this_machine (const SpwOptions *self)
{
  return self->replay == NULL && self->connect == NULL && !self->demo;
}

gboolean
spw_options_has_several_hosts (const SpwOptions *self)
{
  return self->hosts != NULL && self->hosts[1] != NULL;
}

/* The options as if they named only @host. The result borrows from both, and is not cleared. */
SpwOptions
spw_options_for_host (const SpwOptions *self, char *host)
{
  SpwOptions one = *self;

  one.connect = host;
  one.hosts = NULL;
  return one;
}

static gboolean
parse_host (const char *option, const char *value, gpointer data, GError **error)
{
  SpwOptions *self = data;

  if (self->connect == NULL)
    self->connect = g_strdup (value);
  spw_words_add (&self->hosts, value);
  if (g_strv_length (self->hosts) <= SPW_MAX_HOSTS)
    return TRUE;

  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
               _ ("--connect: give at most %d hosts"), SPW_MAX_HOSTS);
  return FALSE;
}

static gboolean
parse_threshold (const char *option, const char *value, gpointer data, GError **error)
{
  SpwThresholds *thresholds = &((SpwOptions *) data)->thresholds;

  if (spw_size_parse (
          value, g_str_equal (option, "--low") ? &thresholds->low : &thresholds->critical, error))
    return TRUE;

  g_prefix_error (error, "%s: ", option);

  return FALSE;
}

/* Takes a decimal point or comma, whatever the locale, and an optional "s". */
gboolean
spw_parse_seconds (const char *text, double *seconds)
{
  g_autofree char *number = g_strdelimit (g_strdup (text), ",", '.');

  if (!g_regex_match_simple ("^\\s*[0-9]{0,9}\\.?[0-9]+\\s*s?\\s*$", number, G_REGEX_RAW, 0))
    return spw_parse_duration (text, seconds);
  *seconds = g_ascii_strtod (number, NULL);

  return TRUE;
}

static gboolean
parse_interval (const char *option, const char *value, gpointer data, GError **error)
{
  SpwOptions *self = data;
  g_autofree char *shown = spw_text_clean (value, 80);

  if (spw_parse_seconds (value, &self->interval_s) && self->interval_s >= SPW_INTERVAL_MIN_S &&
      self->interval_s <= SPW_INTERVAL_MAX_S)
    return TRUE;

  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
               _ ("--interval: “%s” is not a number of seconds from 0.1 to 60"), shown);

  return FALSE;
}

static gboolean
parse_server (const char *option, const char *value, gpointer data, GError **error)
{
  g_autofree char *url = spw_server_url_parse (value, error);

  if (url == NULL)
    g_prefix_error (error, "%s: ", option);
  else
    spw_words_add (&((SpwOptions *) data)->servers, url);

  return url != NULL;
}

/* Adds the servers and the key that @environment names. Call it after the options are parsed. */
gboolean
spw_options_read_environment (SpwOptions *self, const char *const *environment, GError **error)
{
  const char *list = g_environ_getenv ((char **) environment, "SPILLWAY_SERVERS");
  const char *key = g_environ_getenv ((char **) environment, "SPILLWAY_API_KEY");
  g_auto (GStrv) addresses = g_strsplit_set (list != NULL ? list : "", ",; \t\n", -1);

  for (guint i = 0; addresses[i] != NULL; i++)
    if (*addresses[i] != '\0' && !parse_server ("SPILLWAY_SERVERS", addresses[i], self, error))
      return FALSE;

  self->api_key = key != NULL && self->servers != NULL ? spw_server_key_parse (key) : NULL;
  return TRUE;
}

static gboolean
check_options (GOptionContext *context, GOptionGroup *group, gpointer data, GError **error)
{
  const SpwOptions *self = data;
  const SpwSize *low = &self->thresholds.low;
  const SpwSize *critical = &self->thresholds.critical;
  const char *complaint = NULL;

  if (spw_options_count_sources (self) > 1)
    complaint = _ ("Give only one of --sysroot, --replay, --connect and --demo");
  else if (self->remote_command != NULL && self->connect == NULL)
    complaint = _ ("--remote-command needs a host to --connect to");
  else if (self->gpu != NULL && spw_options_has_several_hosts (self))
    complaint = _ ("--gpu chooses a GPU of one machine, so give only one --connect with it");
  else if (low->kind == critical->kind && critical->value > low->value)
    complaint = _ ("--critical is above --low; both are free memory, so critical is the smaller");

  if (complaint != NULL)
    {
      g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, complaint);
      return FALSE;
    }

  /* Before any of them is connected to. */
  for (guint i = 0; spw_options_has_several_hosts (self) && self->hosts[i] != NULL; i++)
    if (!spw_agent_launcher_check_host (self->hosts[i], error))
      return FALSE;

  return TRUE;
}

static int
hide_unless (gboolean is_listed)
{
  return is_listed ? G_OPTION_FLAG_NONE : G_OPTION_FLAG_HIDDEN;
}

/* Returns a zero-terminated array of GOptionEntry, which point into @self. */
GArray *
spw_options_list_entries (SpwOptions *self, SpwOptionSet listed)
{
  const GOptionEntry entries[] = {
    { "gpu", 0, hide_unless (listed & SPW_OPTIONS_GPU), G_OPTION_ARG_STRING, &self->gpu,
      N_ ("Choose a GPU by its PCI address or its index"), N_ ("ID|INDEX") },
    { "low", 0, hide_unless (listed & SPW_OPTIONS_THRESHOLDS), G_OPTION_ARG_CALLBACK,
      parse_threshold, N_ ("Call it low when less is free, such as 2.5G or 15%"), N_ ("SIZE") },
    { "critical", 0, hide_unless (listed & SPW_OPTIONS_THRESHOLDS), G_OPTION_ARG_CALLBACK,
      parse_threshold, N_ ("Call it critical when less is free"), N_ ("SIZE") },
    { "interval", 0, hide_unless (listed & SPW_OPTIONS_INTERVAL), G_OPTION_ARG_CALLBACK,
      parse_interval, N_ ("Time between samples, from 0.1 to 60"), N_ ("SECONDS") },
    { "server", 0, hide_unless (listed & SPW_OPTIONS_SERVER), G_OPTION_ARG_CALLBACK, parse_server,
      N_ ("Also ask this model server; may be given several times"), N_ ("URL") },
    { "connect", 0, hide_unless (listed & SPW_OPTIONS_CONNECT), G_OPTION_ARG_CALLBACK, parse_host,
      N_ ("Watch another machine through ssh"), N_ ("[USER@]HOST") },
    { "remote-command", 0, hide_unless (listed & SPW_OPTIONS_CONNECT), G_OPTION_ARG_STRING,
      &self->remote_command, N_ ("What starts spillwayctl on that machine"), N_ ("COMMAND") },
    { "replay", 0, hide_unless (listed & SPW_OPTIONS_REPLAY), G_OPTION_ARG_FILENAME, &self->replay,
      N_ ("Play a recording made by “spillwayctl watch --json”"), N_ ("FILE") },
    { "demo", 0, hide_unless (listed & SPW_OPTIONS_REPLAY), G_OPTION_ARG_NONE, &self->demo,
      N_ ("Play the demo"), NULL },
    { "version", 0, hide_unless (listed & SPW_OPTIONS_VERSION), G_OPTION_ARG_NONE, &self->version,
      N_ ("Print the version"), NULL },
    { "sysroot", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &self->sysroot },
  };

  return g_array_append_vals (g_array_new (TRUE, TRUE, sizeof *entries), entries,
                              G_N_ELEMENTS (entries));
}

/* @entries has those of spw_options_list_entries(), and any others. @self must outlive the group.
 */
GOptionGroup *
spw_options_create_group_for (SpwOptions *self, const GArray *entries)
{
  GOptionGroup *group = g_option_group_new (NULL, NULL, NULL, self, NULL);

  g_option_group_add_entries (group, (GOptionEntry *) entries->data);
  g_option_group_set_translation_domain (group, GETTEXT_PACKAGE);
  g_option_group_set_parse_hooks (group, NULL, check_options);

  return group;
}

/* @self must outlive the group. */
GOptionGroup *
spw_options_create_group (SpwOptions *self)
{
  g_autoptr (GArray) entries = spw_options_list_entries (self, SPW_OPTIONS_ALL);

  return spw_options_create_group_for (self, entries);
}

static char *
resolve_path (const char *option,
              const char *path,
              const char *cwd,
              gboolean wants_dir,
              GError **error)
{
  g_autofree char *absolute = g_canonicalize_filename (path, cwd);
  g_autofree char *shown = spw_text_clean (path, SPW_TEXT_MAX);
  int code = 0;

  if (*path == '\0')
    code = ENOENT;
  else if (g_access (absolute, R_OK) != 0)
    code = errno;
  else if (g_file_test (absolute, G_FILE_TEST_IS_DIR) != wants_dir)
    code = wants_dir ? ENOTDIR : EISDIR;

  if (code == 0)
    return g_steal_pointer (&absolute);

  /* Translators: an option, a path, and the system's reason */
  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, _ ("%s: cannot open “%s”: %s"),
               option, shown, g_strerror (code));

  return NULL;
}

/* What starts spillwayctl on another machine: the option, else the setting. */
char *
spw_options_get_remote_command (const SpwOptions *self)
{
  g_autoptr (GSettings) settings = self->remote_command == NULL ? spw_settings_open () : NULL;
  g_autofree char *command = settings != NULL
                                 ? spw_settings_get_remote_command (settings, self->connect)
                                 : g_strdup (self->remote_command);

  return g_strdup (command != NULL && *command != '\0' ? command : "spillwayctl");
}

/* The machine that @launcher leads to; else the @sysroot; else this one. Each argument is nullable.
 * A host is tried again for as long as it is lost. */
SpwSource *
spw_source_new_live (const char *sysroot, const SpwAgentLauncher *launcher, const SpwClock *clock)
{
  if (launcher != NULL && launcher->host != NULL)
    return spw_stream_source_new_for_agent (launcher, TRUE);
  if (sysroot == NULL && spw_program_is_sandboxed ())
    return spw_fallback_source_new ();

  return spw_local_source_new (sysroot, clock != NULL ? clock : &spw_system_clock);
}

static SpwSource *
create_remote_source (const SpwOptions *self, GError **error)
{
  g_autofree char *command = spw_options_get_remote_command (self);

  if (!spw_agent_launcher_check_host (self->connect, error))
    return NULL;

  return spw_stream_source_new_for_agent (
      &(SpwAgentLauncher){ .host = self->connect, .command = command }, FALSE);
}

/* Paths are taken from @cwd, or if that is NULL from the current folder. */
SpwSource *
spw_options_create_source (const SpwOptions *self, const char *cwd, GError **error)
{
  g_autofree char *path = NULL;

  if (self->demo)
    return spw_replay_source_new_demo ();

  if (self->replay != NULL)
    {
      path = resolve_path ("--replay", self->replay, cwd, FALSE, error);
      return path != NULL ? spw_replay_source_new (path) : NULL;
    }

  if (self->sysroot != NULL)
    {
      path = resolve_path ("--sysroot", self->sysroot, cwd, TRUE, error);
      return path != NULL ? spw_source_new_live (path, NULL, self->clock) : NULL;
    }

  if (self->connect != NULL)
    return create_remote_source (self, error);

  return spw_source_new_live (NULL, NULL, self->clock);
}

/* The servers that are named, with the key of the first. */
static SpwServerConfig *
list_servers (const SpwOptions *self)
{
  SpwServerConfig *config = spw_server_config_new ();

  for (guint i = 0; self->servers != NULL && self->servers[i] != NULL; i++)
    spw_words_add (&config->urls, self->servers[i]);
  if (self->servers != NULL && self->api_key != NULL)
    g_hash_table_insert (config->keys, spw_server_url_get_key_name (self->servers[0]),
                         g_strdup (self->api_key));

  return config;
}

/* Puts the thresholds, the interval and the servers that are given into @subscription. What is not
 * given stays as it is. */
void
spw_options_update_subscription (const SpwOptions *self, SpwSubscription *subscription)
{
  g_autoptr (SpwServerConfig) before = subscription->servers;

  spw_thresholds_merge (&subscription->thresholds, &self->thresholds);
  if (self->interval_s > 0)
    subscription->interval_s = subscription->lasting_interval_s = self->interval_s;
  subscription->servers = list_servers (self);
  spw_server_config_merge (subscription->servers, before);
}

SpwSubscription *
spw_options_to_subscription (const SpwOptions *self, SpwRole role)
{
  SpwSubscription *subscription = spw_subscription_new (role);

  spw_options_update_subscription (self, subscription);
  if (self->connect == NULL)
    return subscription;

  subscription->launcher.host = g_strdup (self->connect);
  subscription->launcher.command = spw_options_get_remote_command (self);
  subscription->launcher.environment = g_strdupv ((GStrv) spw_program_get_environment ());
  return subscription;
}

/* lspci leaves out domain 0, and nvidia-smi writes it with eight digits. */
static gboolean
is_spelling_of (const char *text, const char *id)
{
  g_autofree char *with_domain = g_strconcat ("0000:", text, NULL);

  return g_ascii_strcasecmp (text, id) == 0 || g_ascii_strcasecmp (with_domain, id) == 0 ||
         (g_str_has_prefix (text, "0000") && g_ascii_strcasecmp (text + 4, id) == 0);
}

/* Returns the id of the GPU that the value of --gpu names. */
char *
spw_find_gpu (const SpwSnapshot *snapshot, const char *id_or_index, GError **error)
{
  g_autoptr (GString) choices = g_string_new (NULL);
  g_autofree char *shown = g_strstrip (spw_text_clean (id_or_index, 160));

  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, i);

      if (g_ascii_string_to_unsigned (shown, 10, i, i, NULL, NULL) ||
          is_spelling_of (shown, device->id))
        return g_strdup (device->id);
      g_string_append_printf (choices, "%s%u (%s)", i > 0 ? ", " : "", i, device->id);
    }

  if (choices->len > 0)
    g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                 /* Translators: what was typed, and a list of GPUs */
                 _ ("--gpu: there is no GPU “%s”; choose from %s"), shown, choices->str);
  else
    g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                 _ ("--gpu: there is no GPU “%s”, nor any other"), shown);

  return NULL;
}
