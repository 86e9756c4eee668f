/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/drivers/ascend/spw-dcmi.h"

#include <glib/gi18n.h>

#include "probe/drivers/ascend/spw-dcmi-recorder.h"
#include "probe/drivers/spw-library.h"
#include "probe/drivers/spw-recorder.h"
#include "probe/spw-task.h"

#define ERROR_NOT_PERMITTED (-8002)
#define VARIABLE "SPILLWAY_DCMI_LIBRARY"

/* clang-format off */
#define SYMBOL(member, ...) { offsetof (SpwDcmi, member), { __VA_ARGS__ } }
/* clang-format on */

static const SpwSymbol symbols[] = {
  SYMBOL (init, "dcmi_init"),
  SYMBOL (get_cards, "dcmi_get_card_list"),
  SYMBOL (get_chip_ids, "dcmi_get_device_id_in_card"),
  SYMBOL (get_chip_count, "dcmi_get_device_num_in_card"),
  SYMBOL (get_card_power, "dcmi_mcu_get_power_info"),
  SYMBOL (get_hbm, "dcmi_get_device_hbm_info", "dcmi_get_hbm_info"),
  SYMBOL (get_ddr, "dcmi_get_device_memory_info_v3"),
  SYMBOL (get_processes, "dcmi_get_device_resource_info"),
  SYMBOL (get_load, "dcmi_get_device_utilization_rate"),
  SYMBOL (get_temperature, "dcmi_get_device_temperature"),
  SYMBOL (get_power, "dcmi_get_device_power_info"),
  SYMBOL (get_frequency, "dcmi_get_device_frequency"),
  SYMBOL (get_chip, "dcmi_get_device_chip_info_v2", "dcmi_get_device_chip_info"),
  SYMBOL (get_pci, "dcmi_get_device_pcie_info_v2"),
  SYMBOL (get_health, "dcmi_get_device_health"),
  SYMBOL (v2.init, "dcmiv2_init"),
  SYMBOL (v2.get_devices, "dcmiv2_get_device_list"),
  SYMBOL (v2.get_hbm, "dcmiv2_get_device_hbm_info"),
  SYMBOL (v2.get_processes, "dcmiv2_get_device_proc_mem_info"),
  SYMBOL (v2.get_load, "dcmiv2_get_device_utilization_rate"),
  SYMBOL (v2.get_temperature, "dcmiv2_get_device_temperature"),
  SYMBOL (v2.get_power, "dcmiv2_get_device_power_info"),
  SYMBOL (v2.get_chip, "dcmiv2_get_device_chip_info"),
  SYMBOL (v2.get_pci, "dcmiv2_get_device_pcie_info"),
};

/* DCMI does not support calls from several threads at once. Turns are taken in order of arrival, so
 * that no chip's readings starve. */
static struct
{
  GMutex lock;
  GCond changed;
  guint next_ticket;
  guint serving;
} turns;

/* Blocks until it is the calling thread's turn. */
void
spw_dcmi_begin_call (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&turns.lock);
  guint ticket = turns.next_ticket++;

  /* Each turn that passes is progress for those who wait. */
  while (turns.serving != ticket)
    {
      spw_task_enter_phase (SPW_TASK_QUEUING);
      g_cond_wait (&turns.changed, &turns.lock);
    }

  spw_task_enter_phase (SPW_TASK_READING);
}

/* Passes the turn on, and returns whether @code is one of success. */
gboolean
spw_dcmi_end_call (const char *function, int code)
{
  if (code != 0)
    g_debug ("%s gives error %d", function, code);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&turns.lock);

  turns.serving++;
  g_cond_broadcast (&turns.changed);
  spw_task_enter_phase (SPW_TASK_READING);

  return code == 0;
}

static gboolean
load (SpwDcmi *self, const char *sysroot, GError **error)
{
  static const char *const names[] = {
    "libdcmi.so",
    "/usr/local/Ascend/driver/lib64/driver/libdcmi.so",
    "/usr/local/dcmi/libdcmi.so",
    NULL,
  };
  gpointer library = spw_library_open (sysroot, VARIABLE, names, error);

  if (library == NULL)
    {
      g_prefix_error_literal (error, _ ("Ascend’s library DCMI cannot be loaded: "));
      return FALSE;
    }

  spw_library_bind (library, symbols, G_N_ELEMENTS (symbols), self);
  if (spw_answers_are_recorded ())
    spw_dcmi_recorder_record (self);

  return TRUE;
}

static gboolean
start (SpwDcmi *self, GError **error)
{
  int code;

  spw_dcmi_begin_call ();
  spw_task_enter_phase (SPW_TASK_STARTING);
  code = self->init != NULL ? self->init () : SPW_DCMI_ERROR_NOT_SUPPORTED;
  self->uses_v2 = code == SPW_DCMI_ERROR_NOT_SUPPORTED && self->v2.init != NULL;
  if (self->uses_v2)
    code = self->v2.init ();
  spw_dcmi_end_call ("dcmi_init", code);

  if (code == ERROR_NOT_PERMITTED)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                         _ ("Ascend’s driver refuses access. Join its group, usually HwHiAiUser."));
  else if (code != 0)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED,
                 _ ("Ascend’s library failed to start with error %d. Check whether npu-smi works."),
                 code);

  return code == 0;
}

/* DCMI cannot be shut down, so one start serves the whole process. Fails with
 * G_IO_ERROR_NOT_FOUND if it is not installed. Safe from any thread. */
const SpwDcmi *
spw_dcmi_get (const char *sysroot, GError **error)
{
  static GMutex lock;
  static GHashTable *libraries; /* by sysroot, whose own must not pass for the machine's */
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  const SpwAnswers *answers = spw_library_find_answers (sysroot, VARIABLE, SPW_DCMI_PART);
  const char *key = sysroot != NULL ? sysroot : "";
  SpwDcmi library = { 0 };

  spw_recorder_select (answers);
  if (libraries == NULL)
    libraries = g_hash_table_new (g_str_hash, g_str_equal);
  if (g_hash_table_contains (libraries, key))
    return g_hash_table_lookup (libraries, key);

  if (answers != NULL)
    spw_dcmi_recorder_play (&library);
  if ((answers != NULL || load (&library, sysroot, error)) && start (&library, error))
    g_hash_table_insert (libraries, g_strdup (key), g_memdup2 (&library, sizeof library));

  return g_hash_table_lookup (libraries, key);
}
