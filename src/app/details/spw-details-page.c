/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/details/spw-details-page.h"

#include <glib/gi18n.h>

#include "app/details/spw-topology-grid.h"
#include "app/widgets/spw-fact-group.h"
#include "base/platform/spw-program.h"
#include "base/spw-format.h"
#include "base/spw-text.h"

struct _SpwDetailsPage
{
  SpwDeviceBin parent_instance;

  GtkBox *columns;
  SpwFactGroup *identity;
  SpwFactGroup *memory;
  SpwFactGroup *sensors;
  SpwFactGroup *clocks;
  SpwFactGroup *load;
  SpwFactGroup *connection;
  SpwFactGroup *host;

  char *ctl_command;
};

/* What a word of the snapshot is called on screen. */
typedef struct
{
  const char *word;
  const char *text;
} Term;

static const Term sensor_terms[] = {
  { "edge", N_ ("Edge Temperature") },
  { "junction", N_ ("Hotspot Temperature") },
  { "mem", N_ ("Memory Temperature") },
  { "vram", N_ ("Memory Temperature") },
  { "gpu", N_ ("Temperature") },
  { "chip", N_ ("Temperature") },
  { "temp1", N_ ("Temperature") },
  { "pkg", N_ ("Package Temperature") },
  { NULL },
};

static const Term engine_terms[] = {
  { "gfx", N_ ("Graphics") },
  { "render", N_ ("Graphics") },
  { "rcs", N_ ("Graphics") },
  { "compute", N_ ("Compute") },
  { "ccs", N_ ("Compute") },
  { "sm", N_ ("Graphics and Compute") },
  { "dma", N_ ("Copy") },
  { "copy", N_ ("Copy") },
  { "bcs", N_ ("Copy") },
  { "dec", N_ ("Video Decoding") },
  { "enc", N_ ("Video Encoding") },
  { "video", N_ ("Video") },
  { "vcs", N_ ("Video") },
  { "video-enhance", N_ ("Video Enhancement") },
  { "vecs", N_ ("Video Enhancement") },
  { NULL },
};

static const Term throttle_terms[] = {
  { "power", N_ ("It is at its power limit, which is normal under full load.") },
  { "current", N_ ("It is at the limit of its electrical supply.") },
  { "thermal", N_ ("It is too hot.") },
  { "hardware", N_ ("The board is protecting itself from heat or a weak supply.") },
  { "setting", N_ ("Its clocks were set by hand.") },
  { "sync", N_ ("It keeps pace with slower GPUs.") },
  { "display", N_ ("The display’s clock holds it back.") },
  { "reliability", N_ ("It is at the highest voltage that is safe.") },
  { "other", N_ ("The driver gives another reason.") },
  { NULL },
};

static const Term health_terms[] = {
  { "ok", N_ ("Good") },
  { "minor", N_ ("Minor fault") },
  { "major", N_ ("Major fault") },
  { "critical", N_ ("Critical fault") },
  { NULL },
};

G_DEFINE_FINAL_TYPE (SpwDetailsPage, spw_details_page, SPW_TYPE_DEVICE_BIN)

/* A word without a term stands for itself. */
static const char *
translate (const Term *terms, const char *word)
{
  for (const Term *term = terms; term->word != NULL; term++)
    if (g_strcmp0 (term->word, word) == 0)
      return _ (term->text);

  return word;
}

/* Takes both. The result is unknown if @value is. */
static char *
take_with_limit (char *value, char *limit)
{
  g_autofree char *owned_value = value, *owned_limit = limit;

  if (value == NULL || limit == NULL || g_str_equal (value, SPW_DASH) ||
      g_str_equal (limit, SPW_DASH))
    return g_steal_pointer (&owned_value);

  return g_strdup_printf (_ ("%s of %s"), value, limit);
}

static char *
format_count (gint64 count)
{
  return spw_is_known (count) ? g_strdup_printf ("%" G_GINT64_FORMAT, count) : NULL;
}

static char *
format_pool (gint64 used, gint64 total)
{
  return spw_is_known (used) ? spw_format_size_of (used, total) : spw_format_size (total);
}

static void
tell_identity (SpwFactGroup *group, const SpwDeviceSample *sample)
{
  spw_fact_group_take (group, _ ("Name"), g_strdup (sample->name));
  spw_fact_group_take (group, _ ("Kind"),
                       g_strdup (sample->integrated ? C_ ("kind of GPU", "Integrated")
                                                    : C_ ("kind of GPU", "Discrete")));
  spw_fact_group_take (group, _ ("Address"), g_strdup (sample->id));
  spw_fact_group_take (group, _ ("PCI ID"), g_strdup (sample->pci_id));
  spw_fact_group_take (group, _ ("Driver"),
                       sample->driver != NULL
                           ? g_strjoin (" ", sample->driver, sample->driver_version, NULL)
                           : NULL);
  spw_fact_group_take (group, _ ("Health"), g_strdup (translate (health_terms, sample->health)));
  spw_fact_group_take (group, _ ("Partition Mode"), g_strdup (sample->partition_mode));
  spw_fact_group_take (group, _ ("Partitions"),
                       sample->partitions > 1 ? format_count (sample->partitions) : NULL);
}

static void
tell_binding_limit (SpwFactGroup *group, const SpwDeviceSample *sample)
{
  if (g_strcmp0 (sample->binding_limit, "ram") == 0)
    spw_fact_group_add_note (group, _ ("Limited by Available RAM"),
                             _ ("Close other programs, or add RAM."));
  else if (g_strcmp0 (sample->binding_limit, "carve-out") == 0)
    spw_fact_group_add_note (group, _ ("Limited by the Carve-Out"),
                             _ ("Raise the “UMA frame buffer size” in the firmware’s setup."));
  else if (sample->binding_limit != NULL)
    spw_fact_group_add_note (group, _ ("Limited by Its Share of RAM"),
                             sample->gtt_setting != NULL ? sample->gtt_setting
                                                         : _ ("The driver has no setting for it."));
}

static void
tell_memory (SpwFactGroup *group, const SpwDeviceSample *sample)
{
  spw_fact_group_take (
      group, _ ("Free"),
      spw_format_estimate (spw_format_size (sample->free), sample->free_is_estimate));
  spw_fact_group_take (group, sample->integrated ? _ ("Carve-Out (VRAM)") : _ ("VRAM"),
                       format_pool (sample->vram_used, sample->vram_total));
  spw_fact_group_take (group, _ ("Reserved by the Driver"),
                       spw_format_size (sample->vram_reserved));
  spw_fact_group_take (group, _ ("Visible to the CPU"),
                       format_pool (sample->visible_vram_used, sample->visible_vram_total));
  spw_fact_group_take (group, _ ("System RAM (GTT)"),
                       sample->spill_is_estimate
                           ? spw_format_estimate (spw_format_size (sample->gtt_used), TRUE)
                           : format_pool (sample->gtt_used, sample->gtt_total));
  tell_binding_limit (group, sample);
  spw_fact_group_add_note (group, _ ("Basis of the Estimate"), sample->free_basis);
}

static void
tell_sensors (SpwFactGroup *group, const SpwDeviceSample *sample)
{
  for (guint i = 0; i < spw_measures_count (sample->temperatures_c); i++)
    {
      const SpwMeasure *sensor = spw_measures_at (sample->temperatures_c, i);
      double limit = spw_measures_get (sample->temperature_limits_c, sensor->name);

      spw_fact_group_take (
          group, translate (sensor_terms, sensor->name),
          take_with_limit (spw_format_celsius (sensor->value), spw_format_celsius (limit)));
    }

  spw_fact_group_take (
      group, _ ("Power"),
      take_with_limit (spw_format_watts (sample->power_w), spw_format_watts (sample->power_cap_w)));
  spw_fact_group_take (group, _ ("Power Limit"),
                       isnan (sample->power_w) ? spw_format_watts (sample->power_cap_w) : NULL);
  spw_fact_group_take (group, _ ("Fan Speed"), spw_format_rpm (sample->fan_rpm));
  spw_fact_group_take (group, _ ("Fan Setting"),
                       spw_format_percent (spw_size_to_double (sample->fan_percent)));
}

static void
tell_throttle (SpwFactGroup *group, const SpwDeviceSample *sample)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autofree char *reasons =
      sample->throttle_reasons != NULL ? g_strjoinv (", ", sample->throttle_reasons) : NULL;

  if (sample->throttle == NULL || sample->throttle[0] == NULL)
    {
      spw_fact_group_take (group, _ ("Throttling"),
                           sample->throttle != NULL ? g_strdup (C_ ("throttling", "None")) : NULL);
      return;
    }

  for (guint i = 0; sample->throttle[i] != NULL; i++)
    g_string_append_printf (text, "%s ", translate (throttle_terms, sample->throttle[i]));
  if (reasons != NULL)
    g_string_append_printf (text, "(%s)", reasons);
  spw_fact_group_add_note (group, _ ("Throttled"), text->str);
}

/* Pinned clocks waste power, and are easily forgotten after a benchmark. */
static void
tell_pinned (SpwFactGroup *group, const SpwDeviceSample *sample, const char *ctl_command)
{
  g_autofree char *id = spw_text_quote (sample->id);
  g_autofree char *command = g_strdup_printf ("sudo %s clocks default --gpu %s", ctl_command, id);

  spw_fact_group_add_command (group, _ ("Clocks are pinned. To let them go:"), command);
}

static void
tell_clocks (SpwDetailsPage *self, SpwFactGroup *group, const SpwDeviceSample *sample)
{
  spw_fact_group_take (
      group, _ ("Core Clock"),
      take_with_limit (spw_format_mhz (sample->core_mhz), spw_format_mhz (sample->core_max_mhz)));
  spw_fact_group_take (group, _ ("Memory Clock"),
                       take_with_limit (spw_format_mhz (sample->memory_mhz),
                                        spw_format_mhz (sample->memory_max_mhz)));
  spw_fact_group_take (group, _ ("Performance Level"), g_strdup (sample->performance_level));
  tell_throttle (group, sample);
  if (g_strcmp0 (sample->clocks, "pinned") == 0)
    tell_pinned (group, sample, self->ctl_command);
}

static void
tell_load (SpwFactGroup *group, const SpwDeviceSample *sample)
{
  spw_fact_group_take (
      group, _ ("GPU Busy"),
      spw_format_estimate (spw_format_percent (sample->busy_percent), sample->busy_is_estimate));
  spw_fact_group_take (group, _ ("Memory Busy"), spw_format_percent (sample->mem_busy_percent));

  for (guint i = 0; i < spw_measures_count (sample->engines_percent); i++)
    {
      const SpwMeasure *engine = spw_measures_at (sample->engines_percent, i);

      spw_fact_group_take (group, translate (engine_terms, engine->name),
                           spw_format_percent (engine->value));
    }
}

static void
tell_connection (SpwFactGroup *group, const SpwDeviceSample *sample)
{
  spw_fact_group_take (group, _ ("PCIe Link"),
                       spw_format_pcie (sample->pcie_gts, sample->pcie_lanes));
  spw_fact_group_take (group, _ ("Fastest PCIe Link"),
                       spw_format_pcie (sample->pcie_max_gts, sample->pcie_max_lanes));
  spw_fact_group_take (group, _ ("PCIe Traffic, in the Driver’s Units"),
                       format_count (sample->pcie_bandwidth));
  spw_fact_group_take (group, _ ("NUMA Node"), format_count (sample->numa_node));
  spw_fact_group_take (group, _ ("Nearest CPUs"), g_strdup (sample->cpu_affinity));
}

static void
tell_host (SpwFactGroup *group, const SpwHostSample *host)
{
  spw_fact_group_take (group, _ ("Name"), g_strdup (host->name));
  spw_fact_group_take (group, _ ("CPU Busy"), spw_format_percent (host->cpu_percent));
  spw_fact_group_take (group, _ ("Load"), spw_format_load (host->load));
  spw_fact_group_take (group, _ ("RAM"),
                       format_pool (spw_size_subtract (host->memory_total, host->memory_available),
                                    host->memory_total));
}

static void
spw_details_page_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  SpwDetailsPage *self = SPW_DETAILS_PAGE (bin);
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  SpwFactGroup *groups[] = { self->identity, self->memory,     self->sensors, self->clocks,
                             self->load,     self->connection, self->host };
  gboolean narrow = spw_device_bin_is_narrow (self);

  gtk_orientable_set_orientation (GTK_ORIENTABLE (self->columns),
                                  narrow ? GTK_ORIENTATION_VERTICAL : GTK_ORIENTATION_HORIZONTAL);
  gtk_box_set_homogeneous (self->columns, !narrow);

  tell_identity (self->identity, sample);
  tell_memory (self->memory, sample);
  tell_sensors (self->sensors, sample);
  tell_clocks (self, self->clocks, sample);
  tell_load (self->load, sample);
  tell_connection (self->connection, sample);
  tell_host (self->host, &spw_device_get_snapshot (device)->host);
  for (guint i = 0; i < G_N_ELEMENTS (groups); i++)
    spw_fact_group_finish (groups[i]);
}

static void
spw_details_page_finalize (GObject *object)
{
  g_free (SPW_DETAILS_PAGE (object)->ctl_command);

  G_OBJECT_CLASS (spw_details_page_parent_class)->finalize (object);
}

static void
spw_details_page_class_init (SpwDetailsPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = spw_details_page_finalize;
  SPW_DEVICE_BIN_CLASS (klass)->refresh = spw_details_page_refresh;

  g_type_ensure (SPW_TYPE_FACT_GROUP);
  g_type_ensure (SPW_TYPE_TOPOLOGY_GRID);
  spw_widget_class_set_template (widget_class, "spw-details-page");
  gtk_widget_class_bind_template_child (widget_class, SpwDetailsPage, columns);
  gtk_widget_class_bind_template_child (widget_class, SpwDetailsPage, identity);
  gtk_widget_class_bind_template_child (widget_class, SpwDetailsPage, memory);
  gtk_widget_class_bind_template_child (widget_class, SpwDetailsPage, sensors);
  gtk_widget_class_bind_template_child (widget_class, SpwDetailsPage, clocks);
  gtk_widget_class_bind_template_child (widget_class, SpwDetailsPage, load);
  gtk_widget_class_bind_template_child (widget_class, SpwDetailsPage, connection);
  gtk_widget_class_bind_template_child (widget_class, SpwDetailsPage, host);
}

static void
spw_details_page_init (SpwDetailsPage *self)
{
  self->ctl_command = spw_program_get_ctl_command ();
  gtk_widget_init_template (GTK_WIDGET (self));
}
