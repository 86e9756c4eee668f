/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "doctor/spw-check.h"

#include <glib/gi18n.h>

#include "base/json/spw-json-put.h"
#include "base/json/spw-json-values.h"
#include "base/spw-text.h"
#include "client/remote/spw-helper.h"
#include "snapshot/wording/spw-phrases.h"

#define JSON_START "{\"format\":"

static const struct
{
  const char *name;
  SpwTopic topic;
} codes[] = {
  [SPW_CHECK_GPU] = { "gpu", SPW_TOPIC_SIGHT },
  [SPW_CHECK_NO_DRIVER] = { "no-driver", SPW_TOPIC_SIGHT },
  [SPW_CHECK_NODE_ACCESS] = { "node-access", SPW_TOPIC_SIGHT },
  [SPW_CHECK_PROCESS_MEMORY] = { "process-memory", SPW_TOPIC_SIGHT },
  [SPW_CHECK_HIDEPID] = { "hidepid", SPW_TOPIC_SIGHT },
  [SPW_CHECK_CONTAINER] = { "container", SPW_TOPIC_SIGHT },
  [SPW_CHECK_WSL] = { "wsl", SPW_TOPIC_SIGHT },
  [SPW_CHECK_UNFINISHED] = { "unfinished", SPW_TOPIC_SIGHT },
  [SPW_CHECK_GTT_LIMIT] = { "gtt-limit", SPW_TOPIC_FREEZE },
  [SPW_CHECK_SMALL_GTT] = { "small-gtt", SPW_TOPIC_FREEZE },
  [SPW_CHECK_CARVE_OUT] = { "carve-out", SPW_TOPIC_FREEZE },
  [SPW_CHECK_SMALL_BAR] = { "small-bar", SPW_TOPIC_FREEZE },
  [SPW_CHECK_NARROW_LINK] = { "narrow-link", SPW_TOPIC_FREEZE },
  [SPW_CHECK_OVERFLOW_VARIABLE] = { "overflow-variable", SPW_TOPIC_FREEZE },
  [SPW_CHECK_MODEL_ON_CPU] = { "model-on-cpu", SPW_TOPIC_FREEZE },
  [SPW_CHECK_NOTIFICATIONS] = { "notifications", SPW_TOPIC_WATCH },
  [SPW_CHECK_TRAY] = { "tray", SPW_TOPIC_WATCH },
  [SPW_CHECK_WATCHING] = { "watching", SPW_TOPIC_WATCH },
  [SPW_CHECK_AT_LOGIN] = { "at-login", SPW_TOPIC_WATCH },
  [SPW_CHECK_GUARD] = { "guard", SPW_TOPIC_WATCH },
  [SPW_CHECK_STORE] = { "store", SPW_TOPIC_WATCH },
  [SPW_CHECK_TEST_TAKE] = { "test-take", SPW_TOPIC_TEST },
  [SPW_CHECK_TEST_FREE] = { "test-free", SPW_TOPIC_TEST },
  [SPW_CHECK_TEST_PROCESS] = { "test-process", SPW_TOPIC_TEST },
  [SPW_CHECK_TEST_TOOL] = { "test-tool", SPW_TOPIC_TEST },
  [SPW_CHECK_TEST_RELEASE] = { "test-release", SPW_TOPIC_TEST },
};

static const char *const severity_names[] = { "ok", "note", "warning", "error", NULL };
static const char *const topic_names[] = { "sight", "freeze", "watch", "test", NULL };
static const char *const fix_names[] = { "none",  "unmute",       "indicator", "start-at-login",
                                         "guard", "keep-history", NULL };

const char *
spw_topic_get_title (SpwTopic topic)
{
  static const char *const titles[] = {
    N_ ("What Spillway Can See"),
    N_ ("What Invites a Freeze"),
    N_ ("Whether a Warning Would Reach You"),
    N_ ("Self-Test"),
  };

  return _ (titles[topic]);
}

const char *
spw_check_get_severity_title (const SpwCheck *self)
{
  static const char *const titles[] = { NC_ ("check", "OK"), NC_ ("check", "Note"),
                                        NC_ ("check", "Warning"), NC_ ("check", "Error") };

  return g_dpgettext2 (NULL, "check", titles[self->severity]);
}

/* The GPU that it is about, by name where that is known. NULL if it is about the whole machine, or
 * if the message names the GPU itself. */
const char *
spw_check_get_subject (const SpwCheck *self)
{
  if (self->device_name == NULL)
    return self->device;

  return strstr (self->message, self->device_name) == NULL ? self->device_name : NULL;
}

static void
check_free (gpointer data)
{
  SpwCheck *self = data;

  g_free (self->code);
  g_free (self->device);
  g_free (self->device_name);
  g_free (self->message);
  g_free (self->remedy);
  g_free (self);
}

GPtrArray *
spw_checks_new (void)
{
  return g_ptr_array_new_with_free_func (check_free);
}

static SpwCheck *
append (GPtrArray *checks, const SpwCheck *check)
{
  SpwCheck *copy = g_memdup2 (check, sizeof *check);

  g_ptr_array_add (checks, copy);
  return copy;
}

/* @device is nullable. */
SpwCheck *
spw_checks_add (GPtrArray *checks,
                SpwCheckCode code,
                SpwCheckSeverity severity,
                const char *device,
                const char *format,
                ...)
{
  g_autofree char *message = NULL;
  va_list args;

  va_start (args, format);
  message = g_strdup_vprintf (format, args);
  va_end (args);

  return append (checks, &(SpwCheck){ g_strdup (codes[code].name), severity, codes[code].topic,
                                      g_strdup (device), spw_text_clean (message, SPW_TEXT_MAX) });
}

/* Adds a sentence to the remedy. */
void
spw_check_advise (SpwCheck *self, const char *format, ...)
{
  g_autofree char *before = self->remedy;
  g_autofree char *sentence = NULL, *whole = NULL;
  va_list args;

  va_start (args, format);
  sentence = g_strdup_vprintf (format, args);
  va_end (args);

  whole = before != NULL ? g_strjoin (" ", before, sentence, NULL) : g_strdup (sentence);
  self->remedy = spw_text_clean (whole, SPW_TEXT_MAX);
}

/* The index of @name among @names, or @fallback. @name is nullable. */
static guint
find_name (const char *const *names, const char *name, guint fallback)
{
  for (guint i = 0; names[i] != NULL; i++)
    if (g_strcmp0 (names[i], name) == 0)
      return i;

  return fallback;
}

/* A problem's text is its cause and then, in the last sentence, its remedy. A server's can end with
 * the server's own words, or with its unit. */
void
spw_checks_add_problem (GPtrArray *checks, const SpwProblem *problem)
{
  g_auto (GStrv) parts = g_regex_split_simple ("(?:(?<=\\.) |(?<=。) ?)(?=(?:(?!\\. |。.).)+$)",
                                               problem->message, 0, 0);
  gboolean has_remedy = g_strv_length (parts) == 2 && !spw_problem_is (problem, SPW_PROBLEM_SERVER);
  SpwCheck check = { g_strdup (problem->code),
                     find_name (severity_names, problem->severity, SPW_CHECK_WARNING),
                     SPW_TOPIC_SIGHT, g_strdup (problem->device) };

  check.message = g_strdup (has_remedy ? parts[0] : problem->message);
  if (has_remedy)
    check.remedy = g_strdup (parts[1]);
  else if (spw_problem_is (problem, SPW_PROBLEM_SERVER))
    check.remedy = g_strdup (_ ("Start the server, or correct its address or key."));
  else
    check.remedy = g_strdup (_ ("Look for errors in the kernel’s log."));

  append (checks, &check);
}

void
spw_checks_name_gpus (GPtrArray *checks, const SpwSnapshot *snapshot)
{
  for (guint i = 0; i < checks->len; i++)
    {
      SpwCheck *check = g_ptr_array_index (checks, i);
      guint index;

      if (check->device != NULL && check->device_name == NULL &&
          spw_snapshot_find_device (snapshot, check->device, &index))
        check->device_name = spw_describe_gpu (snapshot, snapshot->devices->pdata[index]);
    }
}

guint
spw_checks_count (const GPtrArray *checks, SpwCheckSeverity severity)
{
  guint count = 0;

  for (guint i = 0; i < checks->len; i++)
    count += ((SpwCheck *) checks->pdata[i])->severity == severity;

  return count;
}

char *
spw_checks_summarize (const GPtrArray *checks)
{
  guint n_errors = spw_checks_count (checks, SPW_CHECK_ERROR);
  guint n_warnings = spw_checks_count (checks, SPW_CHECK_WARNING);

  if (n_errors + n_warnings == 0)
    return g_strdup (_ ("No errors and no warnings."));

  /* Translators: two counts */
  return g_strdup_printf (_ ("Errors: %u. Warnings: %u."), n_errors, n_warnings);
}

char *
spw_checks_to_json (const GPtrArray *checks)
{
  GString *out = g_string_new (JSON_START "1");

  spw_json_open (out, "checks", '[');
  for (guint i = 0; i < checks->len; i++)
    {
      const SpwCheck *check = g_ptr_array_index (checks, i);

      spw_json_open (out, NULL, '{');
      spw_json_put_text (out, "code", check->code);
      spw_json_put_text (out, "severity", severity_names[check->severity]);
      spw_json_put_text (out, "topic", topic_names[check->topic]);
      spw_json_put_text (out, "device", check->device);
      spw_json_put_text (out, "device_name", check->device_name);
      spw_json_put_text (out, "message", check->message);
      spw_json_put_text (out, "remedy", check->remedy);
      spw_json_put_text (out, "fix", check->fix != SPW_FIX_NONE ? fix_names[check->fix] : NULL);
      g_string_append_c (out, '}');
    }

  return g_string_free (g_string_append (out, "]}"), FALSE);
}

static void
read_check (JsonNode *node, GPtrArray *checks)
{
  if (spw_json_peek_text (node, "code") == NULL || spw_json_peek_text (node, "message") == NULL)
    return;

  append (checks,
          &(SpwCheck){
              .code = spw_json_read_text (spw_json_get_member (node, "code")),
              .severity = find_name (severity_names, spw_json_peek_text (node, "severity"),
                                     SPW_CHECK_WARNING),
              .topic = find_name (topic_names, spw_json_peek_text (node, "topic"), SPW_TOPIC_SIGHT),
              .device = spw_json_read_text (spw_json_get_member (node, "device")),
              .message = spw_json_read_text (spw_json_get_member (node, "message")),
              .remedy = spw_json_read_text (spw_json_get_member (node, "remedy")),
              .device_name = spw_json_read_text (spw_json_get_member (node, "device_name")),
              .fix = find_name (fix_names, spw_json_peek_text (node, "fix"), SPW_FIX_NONE),
          });
}

/* NULL if @text holds no list of checks. A login script may have printed something around it. */
GPtrArray *
spw_checks_from_json (const char *text)
{
  const char *start = strstr (text, JSON_START);
  g_autoptr (JsonNode) root =
      start != NULL ? spw_json_parse (start, strcspn (start, "\n"), NULL) : NULL;
  JsonNode *list = spw_json_get_member (root, "checks");
  GPtrArray *checks = spw_json_is_list (list) ? spw_checks_new () : NULL;

  for (guint i = 0; i < spw_json_count_elements (list); i++)
    read_check (spw_json_get_element (list, i), checks);

  return checks;
}

/* Finishes a helper that has run `doctor --json`. */
GPtrArray *
spw_checks_from_helper (GAsyncResult *result, GError **error)
{
  const SpwHelperResult *helper = spw_helper_run_finish (result, error);
  GPtrArray *checks = helper != NULL ? spw_checks_from_json (helper->output->str) : NULL;

  if (helper != NULL && checks == NULL)
    g_propagate_error (error, spw_helper_result_to_error (helper));

  return checks;
}
