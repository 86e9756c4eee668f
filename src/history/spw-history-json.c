/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/spw-history-json.h"

#include "base/json/spw-json-fields.h"
#include "base/json/spw-json-put.h"
#include "base/json/spw-json-values.h"
#include "snapshot/spw-json.h"

/* More than a chart has, and few enough to be written between two samples. */
#define BUCKETS_PER_PAGE 2000

static const SpwField episode_fields[] = {
  SPW_FIELD (SpwEpisode, begin_ms, COUNT),    SPW_FIELD (SpwEpisode, end_ms, COUNT),
  SPW_FIELD (SpwEpisode, severity, COUNT),    SPW_FIELD (SpwEpisode, free_min, COUNT),
  SPW_FIELD (SpwEpisode, is_open, FLAG),      SPW_FIELD (SpwEpisode, was_cut_short, FLAG),
  SPW_FIELD (SpwEpisode, culprit_pid, COUNT), { NULL },
};

/* Asks for what follows the buckets that it has already. */
void
spw_history_range_write_question (const SpwHistoryRange *self, GString *out)
{
  const SpwBucket *last = spw_history_range_get_last (self);

  spw_json_put_text (out, "gpu", self->gpu_id);
  spw_json_put_count (out, "from_ms", last != NULL ? last->time_ms + 1 : MAX (self->from_ms, 0));
  spw_json_put_count (out, "to_ms", self->to_ms);
  spw_json_put_count (out, "step_ms", self->step_ms);
  spw_json_put_text (out, "jobs", last == NULL ? self->job_search : NULL);
}

SpwHistoryRange *
spw_history_range_from_question (JsonNode *request)
{
  const char *gpu_id = spw_json_peek_text (request, "gpu");
  gint64 from_ms = spw_json_read_count (spw_json_get_member (request, "from_ms"));
  gint64 to_ms = spw_json_read_count (spw_json_get_member (request, "to_ms"));
  gint64 step_ms = spw_json_read_count (spw_json_get_member (request, "step_ms"));
  SpwHistoryRange *self;

  if (gpu_id == NULL || from_ms < 0 || to_ms < 0 || step_ms < 0)
    return NULL;

  self = spw_history_range_new (gpu_id, from_ms, to_ms, step_ms);
  self->job_search = spw_history_range_keep_text (self, spw_json_peek_text (request, "jobs"));
  return self;
}

/* A flat list of labels and sizes in turn. It ends at a share without a label. */
static void
put_shares (GString *out, const char *key, const SpwShare *shares, guint n_shares)
{
  spw_json_open (out, key, '[');
  for (guint i = 0; i < n_shares && shares[i].label != NULL; i++)
    {
      spw_json_put_text (out, NULL, shares[i].label);
      spw_json_put_count (out, NULL, shares[i].size);
    }
  g_string_append_c (out, ']');
}

static void
put_episodes (const SpwHistoryRange *self, GString *out)
{
  spw_json_open (out, "episodes", '[');
  for (guint i = 0; i < MIN (self->episodes->len, BUCKETS_PER_PAGE); i++)
    {
      const SpwEpisode *episode = &g_array_index (self->episodes, SpwEpisode, i);

      spw_json_begin_record (out, NULL, episode_fields, episode);
      spw_json_put_text (out, "holder", episode->holder);
      put_shares (out, "culprit", &episode->culprit, 1);
      put_shares (out, "spilled", &episode->spilled, 1);
      g_string_append_c (out, '}');
    }
  g_string_append_c (out, ']');
}

/* Adds the first page of a finished range to the object that @out is in. */
void
spw_history_range_write_page (const SpwHistoryRange *self, GString *out)
{
  spw_json_put_text (out, "name", self->gpu_name);
  spw_json_put_flag (out, "has_more", self->has_more || self->buckets->len > BUCKETS_PER_PAGE);
  put_shares (out, "peaks", (const SpwShare *) self->peaks->data, self->peaks->len);
  put_episodes (self, out);

  spw_json_open (out, "remedies", '[');
  for (guint i = 0; i < MIN (self->remedies->len, BUCKETS_PER_PAGE); i++)
    spw_remedy_write_json (self->remedies->pdata[i], out, NULL);
  g_string_append_c (out, ']');

  spw_json_put_records (out, "faults", spw_fault_fields, self->faults);
  spw_json_put_records (out, "jobs", spw_job_record_fields, self->jobs);

  spw_json_open (out, "buckets", '[');
  for (guint i = 0; i < MIN (self->buckets->len, BUCKETS_PER_PAGE); i++)
    {
      const SpwBucket *bucket = &g_array_index (self->buckets, SpwBucket, i);

      spw_json_begin_record (out, NULL, spw_bucket_fields, bucket);
      put_shares (out, "holders", bucket->holders, SPW_BUCKET_HOLDERS);
      g_string_append_c (out, '}');
    }
  g_string_append_c (out, ']');
}

static SpwShare
read_share (SpwHistoryRange *self, JsonNode *list, guint index)
{
  g_autofree char *label = spw_json_read_text (spw_json_get_element (list, 2 * index));

  return (SpwShare){ .label = spw_history_range_keep_text (self, label),
                     .size = spw_json_read_count (spw_json_get_element (list, 2 * index + 1)) };
}

static void
read_episode (SpwHistoryRange *self, JsonNode *object)
{
  SpwEpisode episode = {
    .holder = spw_history_range_keep_text (self, spw_json_peek_text (object, "holder")),
    .culprit = read_share (self, spw_json_get_member (object, "culprit"), 0),
    .spilled = read_share (self, spw_json_get_member (object, "spilled"), 0),
  };

  spw_json_read_fields (object, episode_fields, &episode);
  g_array_append_val (self->episodes, episode);
}

static void
read_faults (SpwHistoryRange *self, JsonNode *list)
{
  for (guint i = 0; i < spw_json_count_elements (list); i++)
    {
      g_autoptr (SpwFault) fault = spw_fault_new ();

      spw_json_read_fields (spw_json_get_element (list, i), spw_fault_fields, fault);
      if (fault->message != NULL)
        g_ptr_array_add (self->faults, g_steal_pointer (&fault));
    }
}

static void
read_jobs (SpwHistoryRange *self, JsonNode *list)
{
  for (guint i = 0; i < MIN (spw_json_count_elements (list), SPW_RANGE_JOBS + 1); i++)
    {
      SpwJobRecord *record = spw_job_record_new ();

      spw_json_read_fields (spw_json_get_element (list, i), spw_job_record_fields, record);
      g_ptr_array_add (self->jobs, record);
    }
}

/* Reads what is about the whole range, which only the first page has in full. */
static void
read_summary (SpwHistoryRange *self, JsonNode *reply)
{
  JsonNode *peaks = spw_json_get_member (reply, "peaks");
  JsonNode *episodes = spw_json_get_member (reply, "episodes");
  JsonNode *remedies = spw_json_get_member (reply, "remedies");

  if (spw_json_peek_text (reply, "name") != NULL)
    self->gpu_name = spw_history_range_keep_text (self, spw_json_peek_text (reply, "name"));

  read_faults (self, spw_json_get_member (reply, "faults"));
  read_jobs (self, spw_json_get_member (reply, "jobs"));
  for (guint i = 0; i < spw_json_count_elements (peaks) / 2; i++)
    spw_history_range_raise_peak (self, read_share (self, peaks, i));
  for (guint i = 0; i < spw_json_count_elements (episodes); i++)
    read_episode (self, spw_json_get_element (episodes, i));
  for (guint i = 0; i < spw_json_count_elements (remedies); i++)
    {
      SpwRemedy *remedy = spw_remedy_from_node (spw_json_get_element (remedies, i));

      if (remedy != NULL)
        g_ptr_array_add (self->remedies, remedy);
    }
}

/* Adds a page to a range that is not finished. One that brings nothing new is the last. */
void
spw_history_range_read_page (SpwHistoryRange *self, JsonNode *reply)
{
  JsonNode *buckets = spw_json_get_member (reply, "buckets");
  guint n_before = self->buckets->len;

  if (n_before == 0)
    read_summary (self, reply);

  for (guint i = 0; i < spw_json_count_elements (buckets); i++)
    {
      JsonNode *object = spw_json_get_element (buckets, i);
      SpwBucket bucket = { 0 };

      spw_json_read_fields (object, spw_bucket_fields, &bucket);
      for (guint j = 0; j < SPW_BUCKET_HOLDERS; j++)
        bucket.holders[j] = read_share (self, spw_json_get_member (object, "holders"), j);
      spw_history_range_add (self, &bucket);
    }

  self->has_more =
      self->buckets->len > n_before && spw_json_read_flag (spw_json_get_member (reply, "has_more"));
}
