/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What must hold for any snapshot, tried on random ones from a fixed seed. */

#include "base/spw-text.h"
#include "probe/clients/spw-remainders.h"
#include "rules/spw-rules.h"
#include "snapshot/spw-json.h"
#include "support/spw-test.h"

#define N_SNAPSHOTS 300

static GRand *chance;

static guint
pick (guint n)
{
  return g_rand_int_range (chance, 0, (int) n);
}

static gint64
pick_size (void)
{
  const gint64 sizes[] = { SPW_UNKNOWN,
                           0,
                           1,
                           SPW_SIZE_MAX,
                           SPW_SIZE_MAX - 1,
                           GIB (16),
                           GIB (g_rand_double_range (chance, 0, 32)) };

  return sizes[pick (G_N_ELEMENTS (sizes))];
}

static double
pick_number (void)
{
  return pick (4) == 0 ? NAN : pick (200000) / 1000.0;
}

static char *
pick_text (void)
{
  static const char *const texts[] = {
    NULL, "", "app", "model", "a \"b\\ /", "显存 ü 🙂", "<b>&", "\x1b[2J\n\xff"
  };

  return spw_text_clean (texts[pick (G_N_ELEMENTS (texts))], SPW_TEXT_MAX);
}

static void
fill (const SpwField *fields, gpointer record)
{
  for (const SpwField *field = fields; field->key != NULL; field++)
    {
      g_autofree char *text = pick_text ();

      if (field->type == SPW_FIELD_COUNT)
        SPW_FIELD_VALUE (gint64, record, field) = pick_size ();
      else if (field->type == SPW_FIELD_NUMBER)
        SPW_FIELD_VALUE (double, record, field) = pick_number ();
      else if (field->type == SPW_FIELD_FLAG)
        SPW_FIELD_VALUE (gboolean, record, field) = (gboolean) pick (2);
      else if (field->type == SPW_FIELD_TEXT)
        SPW_FIELD_VALUE (char *, record, field) = g_steal_pointer (&text);
      else if (field->type == SPW_FIELD_WORDS)
        spw_words_add (&SPW_FIELD_VALUE (GStrv, record, field), text);
      else if (text != NULL)
        spw_measures_set (&SPW_FIELD_VALUE (GArray *, record, field), text, pick_number () - 50);
    }
}

static void
add_device (SpwSnapshot *snapshot)
{
  SpwDeviceSample *device = spw_device_sample_new ();

  fill (spw_device_fields, device);
  g_free (device->id);
  device->id = g_strdup_printf ("gpu%u", snapshot->devices->len);
  device->state = pick (SPW_STATE_LOST + 1);
  for (guint pid = pick (8); pid > 0; pid--)
    {
      SpwProcessSample *process = spw_device_sample_ensure_process (device, pid);

      fill (spw_process_fields, process);
      process->pid = pid;
    }

  g_ptr_array_add (snapshot->devices, device);
}

static SpwSnapshot *
create_snapshot (guint second, gboolean derives_free)
{
  SpwSnapshot *snapshot = spw_snapshot_new ();

  snapshot->boottime_s = second;
  fill (spw_host_fields, &snapshot->host);
  for (guint n = pick (4); n > 0; n--)
    add_device (snapshot);

  for (guint i = 0; derives_free && i < snapshot->devices->len; i++)
    {
      SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, i);

      device->free = device->capacity = SPW_UNKNOWN;
    }
  if (derives_free)
    spw_remainders_add (snapshot, &(SpwClientScan){ 0 });

  spw_snapshot_seal (snapshot);
  return snapshot;
}

static void
test_a_snapshot_survives_json (void)
{
  for (guint i = 0; i < N_SNAPSHOTS; i++)
    {
      g_autoptr (SpwSnapshot) snapshot = create_snapshot (i, FALSE);
      g_autoptr (SpwVerdict) verdict = spw_verdict_new (snapshot->devices->len);
      g_autofree char *json =
          spw_snapshot_to_json (snapshot, verdict, NULL, SPW_JSON_FULL_COMMANDS);
      g_autoptr (SpwSnapshot) copy = spw_snapshot_from_json (json, strlen (json), NULL);

      assert_text (spw_snapshot_to_json (copy, verdict, NULL, SPW_JSON_FULL_COMMANDS), json);
      for (guint j = 0; j < snapshot->devices->len; j++)
        {
          const SpwDeviceSample *a = snapshot->devices->pdata[j], *b = copy->devices->pdata[j];

          g_assert_cmpint (a->vram_used, ==, b->vram_used);
          g_assert_cmpstr (a->driver, ==, b->driver);
          g_assert_true (a->power_w == b->power_w || (isnan (a->power_w) && isnan (b->power_w)));
        }
    }
}

static void
check_sizes (const SpwField *fields, gconstpointer record)
{
  for (const SpwField *field = fields; field->key != NULL; field++)
    if (field->type == SPW_FIELD_COUNT)
      {
        g_assert_cmpint (SPW_FIELD_VALUE (gint64, record, field), >=, SPW_UNKNOWN);
        g_assert_cmpint (SPW_FIELD_VALUE (gint64, record, field), <=, SPW_SIZE_MAX);
      }
}

static void
test_no_figure_wraps_or_goes_negative (void)
{
  g_autoptr (SpwRules) rules = spw_rules_new ();
  g_autoptr (SpwPolicy) policy = spw_policy_new ();

  for (guint i = 0; i < N_SNAPSHOTS; i++)
    {
      g_autoptr (SpwSnapshot) snapshot = create_snapshot (i, TRUE);
      g_autoptr (SpwVerdict) verdict = spw_rules_judge (rules, snapshot, policy);

      for (guint j = 0; j < snapshot->devices->len; j++)
        {
          const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, j);

          check_sizes (spw_device_fields, device);
          for (guint k = 0; k < device->apps->len; k++)
            check_sizes (spw_process_fields, device->apps->pdata[k]);

          g_assert_cmpint (device->free, <=, MAX (device->capacity, 0));
          g_assert_cmpint (verdict->devices[j].critical, <=, verdict->devices[j].low);
          g_assert_false (verdict->devices[j].full_in_s < 0);
        }
    }
}

int
main (int argc, char **argv)
{
  g_autoptr (GRand) seeded = g_rand_new_with_seed (1);

  chance = seeded;
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/properties/a-snapshot-survives-json", test_a_snapshot_survives_json);
  g_test_add_func ("/properties/no-figure-wraps-or-goes-negative",
                   test_no_figure_wraps_or_goes_negative);

  return g_test_run ();
}
