/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "client/protocol/spw-protocol.h"

#include "base/json/spw-json-fields.h"
#include "base/json/spw-json-put.h"
#include "base/json/spw-json-values.h"
#include "snapshot/spw-json.h"

const SpwField spw_session_state_fields[] = {
  SPW_FIELD (SpwSessionState, can_signal, FLAG),
  SPW_FIELD (SpwSessionState, has_history, FLAG),
  SPW_FIELD (SpwSessionState, history_changes, COUNT),
  SPW_FIELD (SpwSessionState, history_problem, TEXT),
  SPW_FIELD (SpwSessionState, frozen_gpu, TEXT),
  SPW_FIELD (SpwSessionState, frozen_ms, COUNT),
  SPW_FIELD (SpwSessionState, guard, TEXT),
  SPW_FIELD (SpwSessionState, paused, WORDS),
  SPW_FIELD (SpwSessionState, stays, FLAG),
  { NULL },
};

GString *
spw_message_new_greeting (void)
{
  return g_string_new ("{\"protocol\":" G_STRINGIFY (SPW_PROTOCOL_VERSION));
}

GString *
spw_message_new_request (const char *name)
{
  GString *out = g_string_new ("{");

  spw_json_put_text (out, "request", name);
  return out;
}

static void
put_jobs (GString *out, const GArray *jobs)
{
  spw_json_open (out, "jobs", '[');
  for (guint i = 0; i < jobs->len; i++)
    spw_json_put_count (out, NULL, g_array_index (jobs, gint64, i));
  g_string_append_c (out, ']');
}

GString *
spw_message_new_action (const SpwAction *action)
{
  GString *out = spw_message_new_request ("act");

  spw_json_put_text (out, "action", spw_action_kind_get_type (action->kind)->name);
  spw_json_put_count (out, "pid", action->pid);
  spw_json_put_count (out, "start_ticks", action->start_ticks);
  spw_json_put_flag (out, "force", action->force);
  if (action->jobs != NULL)
    put_jobs (out, action->jobs);
  spw_json_put_text (out, "server", action->server);
  spw_json_put_text (out, "model", action->model);
  return out;
}

/* @error is nullable. */
GString *
spw_message_new_reply (gint64 id, const GError *error)
{
  GString *out = g_string_new ("{");

  spw_json_put_count (out, "reply", id);
  if (error != NULL)
    spw_json_put_text (out, "error", error->message);
  return out;
}

GString *
spw_message_new_state (const SpwSessionState *state)
{
  GString *out = g_string_new ("{");

  spw_json_begin_record (out, "state", spw_session_state_fields, state);
  return g_string_append_c (out, '}');
}

GString *
spw_message_new_remedy (const SpwRemedy *remedy)
{
  GString *out = g_string_new ("{");

  spw_remedy_write_json (remedy, out, "remedy");
  return out;
}

/* The snapshot as `watch --json` prints it, with the whole verdict as a further member. */
GString *
spw_message_new_sample (const SpwSnapshot *snapshot, const SpwVerdict *verdict)
{
  GString *out = spw_snapshot_begin_json (snapshot, verdict, NULL, SPW_JSON_BOTH_COMMANDS);

  spw_verdict_write_json (verdict, snapshot, out, "verdict");
  return out;
}

/* Unknown if @message has no such number. */
gint64
spw_message_get_count (JsonNode *message, const char *key)
{
  return spw_json_read_count (spw_json_get_member (message, key));
}

/* The jobs of an action; NULL if it is for one process. */
GArray *
spw_message_read_jobs (JsonNode *message)
{
  JsonNode *list = spw_json_get_member (message, "jobs");
  GArray *jobs;

  if (!spw_json_is_list (list))
    return NULL;

  jobs = g_array_new (FALSE, FALSE, sizeof (gint64));
  for (guint i = 0; i < spw_json_count_elements (list); i++)
    g_array_append_vals (jobs, &(gint64){ spw_json_read_count (spw_json_get_element (list, i)) },
                         1);

  return jobs;
}

/* Fails for an action that is unknown or lacks its target. It counts as confirmed, since the client
 * is the one who asks the user. Its texts belong to @message, and it has no jobs yet. */
gboolean
spw_message_read_action (JsonNode *message, SpwAction *action)
{
  *action = (SpwAction){
    .pid = spw_message_get_count (message, "pid"),
    .start_ticks = spw_message_get_count (message, "start_ticks"),
    .force = spw_json_read_flag (spw_json_get_member (message, "force")),
    .server = spw_json_peek_text (message, "server"),
    .model = spw_json_peek_text (message, "model"),
    .is_confirmed = TRUE,
  };

  return spw_action_kind_parse (spw_json_peek_text (message, "action"), &action->kind) &&
         spw_action_kind_get_type (action->kind)->has_target (action);
}

SpwOutcome
spw_message_read_outcome (JsonNode *reply)
{
  for (SpwOutcome outcome = 0; outcome < SPW_N_OUTCOMES; outcome++)
    if (g_strcmp0 (spw_json_peek_text (reply, "outcome"), spw_outcome_to_string (outcome)) == 0)
      return outcome;

  return SPW_OUTCOME_FAILED;
}
