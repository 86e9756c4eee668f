/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Stands in for both families of Ascend's DCMI. A chip is the group "CARD.CHIP" of the script.
 * Replies are laid out by byte offset, apart from the declarations that they test. */

#include "spw-script.h"

#define INTERNAL_ERROR (-8005)
#define NOT_SUPPORTED (-8255)

static const char *
get_group (int card, int chip)
{
  g_autofree char *group = g_strdup_printf ("%d.%d", card, chip);

  return g_intern_string (group);
}

/* The manual does not support calls from several threads at once. Such a call fails here, and is
 * logged as "overlap". */
static int
call_alone (const char *group, const char *key)
{
  static int n_inside;
  int code = INTERNAL_ERROR;

  if (g_atomic_int_add (&n_inside, 1) == 0)
    code = script_call (group, key, "");
  else
    script_call ("dcmi", "overlap", "");
  g_atomic_int_add (&n_inside, -1);

  return code;
}

/* Only the family that the script names answers. */
static int
enter (guint family, const char *group, const char *key)
{
  int code = call_alone (group, key);

  return script_get ("dcmi", "family", 0) == family && script_has (group, key) ? code
                                                                               : NOT_SUPPORTED;
}

static int
get (guint family, const char *group, const char *key, guint index, int *value)
{
  *value = (int) script_get (group, key, index);

  return enter (family, group, key);
}

static int
get_cards (guint family, int *count, int *ids, int room)
{
  *count = (int) script_count ("dcmi", "cards");
  for (int i = 0; i < MIN (*count, room); i++)
    ids[i] = (int) script_get ("dcmi", "cards", i);

  return enter (family, "dcmi", "cards");
}

static int
get_hbm (guint family, const char *group, char *reply)
{
  memset (reply, 0, 32);
  G_STRUCT_MEMBER (guint64, reply, 0) = script_get (group, "hbm", 0);
  G_STRUCT_MEMBER (guint64, reply, 16) = script_get (group, "hbm", 1);
  G_STRUCT_MEMBER (int, reply, 24) = (int) script_get (group, "hbm", 2);

  return enter (family, group, "hbm");
}

static int
get_processes (guint family, const char *group, char *reply, int *count)
{
  *count = (int) script_count (group, "processes") / 2;
  for (int i = 0; i < *count; i++)
    {
      G_STRUCT_MEMBER (int, reply, 16 * i) = (int) script_get (group, "processes", 2 * i);
      G_STRUCT_MEMBER (guint64, reply, 16 * i + 8) = script_get (group, "processes", 2 * i + 1);
    }

  /* The call is not told how much room there is, so more than fit can only be counted. */
  *count += (int) script_get (group, "unwritten_processes", 0);

  return enter (family, group, "processes");
}

static int
get_chip (guint family, const char *group, char *reply)
{
  memset (reply, 'x', 132);
  script_get_text (group, "name", reply + 32, 32);

  return enter (family, group, "name");
}

static int
get_pci (guint family, const char *group, char *reply)
{
  memset (reply, 0, 64);
  G_STRUCT_MEMBER (guint, reply, 20) = script_get (group, "bus", 0);

  return enter (family, group, "bus");
}

int
dcmi_get_device_memory_info_v3 (int card, int chip, char *reply)
{
  memset (reply, 0, 112);
  G_STRUCT_MEMBER (guint64, reply, 0) = script_get (get_group (card, chip), "ddr", 0);
  G_STRUCT_MEMBER (guint64, reply, 8) = script_get (get_group (card, chip), "ddr", 1);

  return enter (1, get_group (card, chip), "ddr");
}

int
dcmi_get_device_id_in_card (int card, int *count, int *mcu, int *cpu)
{
  *mcu = *cpu = -1;
  for (*count = 0; script_has (get_group (card, *count), "name");)
    (*count)++;

  return 0;
}

/* clang-format off */
#define OLD 1, get_group (card, chip)
#define NEW 2, get_group (id, 0)

int dcmi_init (void) { return enter (1, "dcmi", "family"); }
int dcmi_get_card_list (int *count, int *ids, int room) { return get_cards (1, count, ids, room); }
int dcmi_get_device_hbm_info (int card, int chip, char *reply) { return get_hbm (OLD, reply); }
int dcmi_get_device_resource_info (int card, int chip, char *reply, int *n) { return get_processes (OLD, reply, n); }
int dcmi_get_device_utilization_rate (int card, int chip, int type, int *v) { return get (OLD, "load", type, v); }
int dcmi_get_device_frequency (int card, int chip, int type, int *v) { return get (OLD, "mhz", type, v); }
int dcmi_get_device_temperature (int card, int chip, int *v) { return get (OLD, "celsius", 0, v); }
int dcmi_get_device_power_info (int card, int chip, int *v) { return get (OLD, "deciwatts", 0, v); }
int dcmi_mcu_get_power_info (int card, int *v) { return get (1, get_group (card, 0), "card_deciwatts", 0, v); }
int dcmi_get_device_health (int card, int chip, int *v) { return get (OLD, "health", 0, v); }
int dcmi_get_device_chip_info_v2 (int card, int chip, char *reply) { return get_chip (OLD, reply); }
int dcmi_get_device_pcie_info_v2 (int card, int chip, char *reply) { return get_pci (OLD, reply); }

int dcmiv2_init (void) { return enter (2, "dcmi", "family"); }
int dcmiv2_get_device_list (int *ids, int *count, int room) { return get_cards (2, count, ids, room); }
int dcmiv2_get_device_hbm_info (int id, char *reply) { return get_hbm (NEW, reply); }
int dcmiv2_get_device_proc_mem_info (int id, char *reply, int *n) { return get_processes (NEW, reply, n); }
int dcmiv2_get_device_utilization_rate (int id, int type, int *v) { return get (NEW, "load", type, v); }
int dcmiv2_get_device_temperature (int id, int *v) { return get (NEW, "celsius", 0, v); }
int dcmiv2_get_device_power_info (int id, int *v) { return get (NEW, "deciwatts", 0, v); }
int dcmiv2_get_device_chip_info (int id, char *reply) { return get_chip (NEW, reply); }
int dcmiv2_get_device_pcie_info (int id, char *reply) { return get_pci (NEW, reply); }
/* clang-format on */
