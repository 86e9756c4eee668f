/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Prints straight from the field tables. JsonGenerator would write 41.045 as 41.045000000000002,
 * and has no way to be told otherwise. */

#include "core/spw-json.h"
#include "core/spw-text.h"

static void
begin_item (GString *out)
{
  char last = out->str[out->len - 1];

  if (last != ':' && last != '{' && last != '[')
    g_string_append_c (out, ',');
}

static void
write_raw (GString *out, const char *token)
{
  begin_item (out);
  g_string_append (out, token);
}

static void
write_text (GString *out, const char *text)
{
  write_raw (out, text != NULL ? "\"" : "null");
  if (text == NULL)
    return;

  for (const char *p = text; *p != '\0'; p++)
    if (*p == '"' || *p == '\\' || g_ascii_iscntrl (*p))
      g_string_append_printf (out, g_ascii_iscntrl (*p) ? "\\u%04x" : "\\%c", *p);
    else
      g_string_append_c (out, *p);
  g_string_append_c (out, '"');
}

/* One of our own, which need no escaping. */
static void
write_key (GString *out, const char *key)
{
  write_raw (out, "\"");
  g_string_append (out, key);
  g_string_append_c (out, '"');
  g_string_append_c (out, ':');
}

static void
write_count (GString *out, gint64 value)
{
  char digits[SPW_DIGITS_SIZE];

  write_raw (out, spw_is_known (value) ? spw_print_digits (digits, value) : "null");
}

/* Three decimals are milliseconds, milliwatts and millidegrees: all that drivers give. */
static void
write_number (GString *out, double value)
{
  char digits[SPW_DIGITS_SIZE];
  guint64 thousandths;

  if (!isfinite (value) || fabs (value) > (double) SPW_SIZE_MAX)
    {
      write_raw (out, "null");
      return;
    }

  thousandths = (guint64) llround (fabs (value) * 1000);
  write_raw (out, value < 0 && thousandths > 0 ? "-" : "");
  g_string_append (out, spw_print_digits (digits, thousandths / 1000));
  g_string_append_c (out, '.');
  g_string_append (out, spw_print_digits (digits, 1000 + thousandths % 1000) + 1);
  while (out->str[out->len - 1] == '0' && out->str[out->len - 2] != '.')
    g_string_truncate (out, out->len - 1);
}

static void
write_words (GString *out, GStrv words)
{
  write_raw (out, words != NULL ? "[" : "null");
  if (words == NULL)
    return;

  for (guint i = 0; words[i] != NULL; i++)
    write_text (out, words[i]);
  g_string_append_c (out, ']');
}

static void
write_measures (GString *out, const GArray *measures)
{
  write_raw (out, "{");
  for (guint i = 0; i < spw_measures_count (measures); i++)
    {
      write_text (out, spw_measures_at (measures, i)->name);
      g_string_append_c (out, ':');
      write_number (out, spw_measures_at (measures, i)->value);
    }
  g_string_append_c (out, '}');
}

static void
write_fields (GString *out, const SpwField *fields, gconstpointer record)
{
  for (const SpwField *field = fields; field->key != NULL; field++)
    {
      write_key (out, field->key);
      switch (field->type)
        {
        case SPW_FIELD_COUNT:
          write_count (out, SPW_FIELD_VALUE (gint64, record, field));
          break;
        case SPW_FIELD_NUMBER:
          write_number (out, SPW_FIELD_VALUE (double, record, field));
          break;
        case SPW_FIELD_FLAG:
          write_raw (out, SPW_FIELD_VALUE (gboolean, record, field) ? "true" : "false");
          break;
        case SPW_FIELD_TEXT:
          write_text (out, SPW_FIELD_VALUE (char *, record, field));
          break;
        case SPW_FIELD_WORDS:
          write_words (out, SPW_FIELD_VALUE (GStrv, record, field));
          break;
        case SPW_FIELD_MEASURES:
          write_measures (out, SPW_FIELD_VALUE (GArray *, record, field));
          break;
        }
    }
}

static void
write_records (GString *out, const char *key, const SpwField *fields, const GPtrArray *records)
{
  write_key (out, key);
  write_raw (out, "[");
  for (guint i = 0; i < records->len; i++)
    {
      write_raw (out, "{");
      write_fields (out, fields, g_ptr_array_index (records, i));
      g_string_append_c (out, '}');
    }
  g_string_append_c (out, ']');
}

static void
write_processes (GString *out, const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  write_key (out, "processes");
  write_raw (out, "[");
  for (guint i = 0; i < device->processes->len; i++)
    {
      double change = spw_device_verdict_get_change (verdict, device->processes->pdata[i]);

      write_raw (out, "{");
      write_fields (out, spw_process_fields, g_ptr_array_index (device->processes, i));
      write_key (out, "change");
      if (isnan (change))
        write_raw (out, "null");
      else
        g_string_append_printf (out, "%" G_GINT64_FORMAT, (gint64) change);
      g_string_append_c (out, '}');
    }
  g_string_append_c (out, ']');
}

static void
write_device (GString *out, const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  write_raw (out, "{");
  write_fields (out, spw_device_fields, device);
  write_key (out, "state");
  write_text (out, spw_state_to_string (device->state));
  write_key (out, "level");
  write_text (out, spw_level_to_string (verdict->level));
  write_key (out, "spilling");
  if (verdict->spill == SPW_SPILL_UNKNOWN)
    write_raw (out, "null");
  else
    write_raw (out, verdict->spill == SPW_SPILL_SPILLING ? "true" : "false");
  write_key (out, "full_in_s");
  write_number (out, verdict->full_in_s);
  write_processes (out, device, verdict);
  g_string_append_c (out, '}');
}

static void
write_host (GString *out, const SpwHostSample *host)
{
  write_raw (out, "{");
  write_fields (out, spw_host_fields, host);
  write_key (out, "load");
  write_raw (out, "[");
  for (guint i = 0; i < G_N_ELEMENTS (host->load); i++)
    write_number (out, host->load[i]);
  g_string_append (out, "]}");
}

static void
write_time (GString *out, GDateTime *time)
{
  g_autoptr (GDateTime) utc = time != NULL ? g_date_time_to_utc (time) : NULL;
  g_autofree char *text = NULL;

  if (utc != NULL)
    {
      g_autofree char *seconds = g_date_time_format (utc, "%FT%T");

      text = g_strdup_printf ("%s.%03dZ", seconds, g_date_time_get_microsecond (utc) / 1000);
    }
  write_text (out, text);
}

/* Returns one line, without its newline. @only_device is an id, or NULL for all devices. */
char *
spw_snapshot_to_json (const SpwSnapshot *snapshot,
                      const SpwVerdict *verdict,
                      const char *only_device)
{
  GString *out = g_string_append_c (g_string_sized_new (16384), '{');

  write_key (out, "format");
  write_count (out, SPW_JSON_FORMAT);
  write_key (out, "time");
  write_time (out, snapshot->time);
  write_key (out, "boottime_s");
  write_number (out, snapshot->boottime_s);
  write_key (out, "interval_s");
  write_number (out, snapshot->interval_s);
  write_key (out, "demo");
  write_raw (out, snapshot->demo ? "true" : "false");
  write_key (out, "host");
  write_host (out, &snapshot->host);

  write_key (out, "devices");
  write_raw (out, "[");
  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, i);

      if (only_device == NULL || g_str_equal (device->id, only_device))
        write_device (out, device, &verdict->devices[i]);
    }
  g_string_append_c (out, ']');

  write_records (out, "servers", spw_server_fields, snapshot->servers);
  write_records (out, "models", spw_model_fields, snapshot->models);
  write_records (out, "problems", spw_problem_fields, snapshot->problems);
  g_string_append_c (out, '}');

  return g_string_free (out, FALSE);
}
