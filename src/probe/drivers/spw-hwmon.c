/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/drivers/spw-hwmon.h"

#include "probe/spw-file.h"

#define MIN_CELSIUS (-100)
#define MAX_CELSIUS 250
#define MAX_WATTS 10000
#define MAX_RPM 50000
#define MAX_MHZ 50000

/* The folder named after the driver, else the first; NULL if there is none. Wakes nothing. */
char *
spw_hwmon_find (const SpwGpu *gpu)
{
  g_autofree char *parent = gpu->dir != NULL ? g_build_filename (gpu->dir, "hwmon", NULL) : NULL;
  g_auto (GStrv) names = spw_file_list (parent, "hwmon");

  for (guint i = 0; names[0] != NULL && names[1] != NULL && names[i] != NULL; i++)
    {
      g_autofree char *dir = g_build_filename (parent, names[i], NULL);

      if (gpu->driver != NULL && spw_file_says (dir, "name", gpu->driver))
        return g_steal_pointer (&dir);
    }

  return names[0] != NULL ? g_build_filename (parent, names[0], NULL) : NULL;
}

static void
read_temperature (const char *dir, const char *input, SpwDeviceSample *sample)
{
  g_autofree char *sensor = g_strndup (input, strcspn (input, "_"));
  g_autofree char *label_file = g_strconcat (sensor, "_label", NULL);
  g_autofree char *limit_file = g_strconcat (sensor, "_crit", NULL);
  g_autofree char *label = spw_file_read_line (dir, label_file);
  const char *name = label != NULL ? label : sensor;

  spw_measures_set (&sample->temperatures_c, name,
                    spw_file_read_scaled (dir, input, 1000, MIN_CELSIUS, MAX_CELSIUS));
  spw_measures_set (&sample->temperature_limits_c, name,
                    spw_file_read_scaled (dir, limit_file, 1000, 1, MAX_CELSIUS));
}

/* From the first of @names that gives a figure of at least @min. */
static double
read_watts (const char *dir, const char *const *names, double min)
{
  double watts = NAN;

  for (guint i = 0; names[i] != NULL && isnan (watts); i++)
    watts = spw_file_read_scaled (dir, names[i], 1e6, min, MAX_WATTS);

  return watts;
}

static gint64
read_rounded (const char *dir, const char *name, double divisor, double max)
{
  double value = spw_file_read_scaled (dir, name, divisor, 0, max);

  return isnan (value) ? SPW_UNKNOWN : llround (value);
}

void
spw_hwmon_read (const char *dir, SpwDeviceSample *sample)
{
  static const char *const power[] = { "power1_average", "power1_input", NULL };
  static const char *const caps[] = { "power1_cap", "power1_max", "power2_cap", "power2_max",
                                      NULL };
  g_auto (GStrv) names = spw_file_list (dir, "temp");

  for (guint i = 0; names[i] != NULL; i++)
    if (g_str_has_suffix (names[i], "_input"))
      read_temperature (dir, names[i], sample);

  sample->power_w = read_watts (dir, power, 0);
  /* A cap of 0 is one that is turned off. */
  sample->power_cap_w = read_watts (dir, caps, 0.001);
  sample->fan_rpm = read_rounded (dir, "fan1_input", 1, MAX_RPM);
  sample->fan_percent = read_rounded (dir, "pwm1", 255.0 / 100, 100.01);
  sample->core_mhz = read_rounded (dir, "freq1_input", 1e6, MAX_MHZ);
  sample->memory_mhz = read_rounded (dir, "freq2_input", 1e6, MAX_MHZ);
}
