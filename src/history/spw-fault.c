/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/spw-fault.h"

const SpwField spw_fault_fields[] = {
  SPW_FIELD (SpwFault, time_ms, COUNT),
  SPW_FIELD (SpwFault, health, TEXT),
  SPW_FIELD (SpwFault, xid, COUNT),
  SPW_FIELD (SpwFault, message, TEXT),
  { NULL },
};

SpwFault *
spw_fault_new (void)
{
  SpwFault *self = g_new0 (SpwFault, 1);

  spw_fields_init (spw_fault_fields, self);
  return self;
}

/* The one that @device has now, without a time; NULL if it has none. */
SpwFault *
spw_fault_find (const SpwSnapshot *snapshot, const SpwDeviceSample *device)
{
  for (guint i = 0; i < snapshot->problems->len; i++)
    {
      const SpwProblem *problem = g_ptr_array_index (snapshot->problems, i);

      if (g_strcmp0 (problem->device, device->id) == 0 &&
          (spw_problem_is (problem, SPW_PROBLEM_HEALTH) ||
           spw_problem_is (problem, SPW_PROBLEM_PROGRAM_FAULT)))
        return g_memdup2 (&(SpwFault){ SPW_UNKNOWN, g_strdup (device->health), device->xid,
                                       g_strdup (problem->message) },
                          sizeof (SpwFault));
    }

  return NULL;
}

void
spw_fault_free (SpwFault *self)
{
  spw_fields_clear (spw_fault_fields, self);
  g_free (self);
}
