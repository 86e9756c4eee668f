/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/drivers/ascend/spw-dcmi-recorder.h"

#include "probe/drivers/spw-recorder.h"

#define RETURN(real_call, outputs, ...)                                                            \
  SPW_RECORDER_RETURN (SPW_DCMI_PART, SPW_DCMI_ERROR_NOT_SUPPORTED, real_call, outputs, __VA_ARGS__)

/* Only one library is recorded in a program's life. */
static SpwDcmi real;

static int
init (void)
{
  RETURN (real.init (), SPW_NO_OUTPUTS, "init");
}

static int
init_v2 (void)
{
  RETURN (real.v2.init (), SPW_NO_OUTPUTS, "v2.init");
}

static int
get_cards (int *count, int *ids, int room)
{
  RETURN (real.get_cards (count, ids, room),
          SPW_OUTPUTS (SPW_OUTPUT (count), { ids, room * sizeof *ids }), "get_cards");
}

static int
get_devices_v2 (int *ids, int *count, int room)
{
  RETURN (real.v2.get_devices (ids, count, room),
          SPW_OUTPUTS (SPW_OUTPUT (count), { ids, room * sizeof *ids }), "v2.get_devices");
}

/* The driver has no use for the other two numbers. */
static int
get_chip_ids (int card, int *n_chips, int *mcu, int *cpu)
{
  RETURN (real.get_chip_ids (card, n_chips, mcu, cpu), SPW_OUTPUTS (SPW_OUTPUT (n_chips)),
          "get_chip_ids %d", card);
}

static int
get_processes (int card, int chip, SpwDcmiProcess *records, int *count)
{
  RETURN (real.get_processes (card, chip, records, count),
          SPW_OUTPUTS (SPW_OUTPUT (count), { records, SPW_DCMI_MAX_PROCESSES * sizeof *records }),
          "get_processes %d %d", card, chip);
}

static int
get_processes_v2 (int id, SpwDcmiProcess *records, int *count)
{
  RETURN (real.v2.get_processes (id, records, count),
          SPW_OUTPUTS (SPW_OUTPUT (count), { records, SPW_DCMI_MAX_PROCESSES * sizeof *records }),
          "v2.get_processes %d", id);
}

/* Each defines the wrapper @name of a @function that takes one, two or three numbers. */
/* clang-format off */
#define DEFINE_1(name, function, Type) \
  static int name (int a, Type value[]) \
  { RETURN (real.function (a, value), SPW_OUTPUTS (SPW_OUTPUT (value)), #function " %d", a); }
#define DEFINE_2(name, function, Type) \
  static int name (int a, int b, Type value[]) \
  { RETURN (real.function (a, b, value), SPW_OUTPUTS (SPW_OUTPUT (value)), \
            #function " %d %d", a, b); }
#define DEFINE_3(name, function, Type) \
  static int name (int a, int b, int c, Type value[]) \
  { RETURN (real.function (a, b, c, value), SPW_OUTPUTS (SPW_OUTPUT (value)), \
            #function " %d %d %d", a, b, c); }

DEFINE_1 (get_chip_count, get_chip_count, int)
DEFINE_1 (get_card_power, get_card_power, int)
DEFINE_2 (get_hbm, get_hbm, SpwDcmiHbm)
DEFINE_2 (get_ddr, get_ddr, SpwDcmiDdr)
DEFINE_3 (get_load, get_load, unsigned)
DEFINE_2 (get_temperature, get_temperature, int)
DEFINE_2 (get_power, get_power, int)
DEFINE_3 (get_frequency, get_frequency, unsigned)
DEFINE_2 (get_chip, get_chip, SpwDcmiChip)
DEFINE_2 (get_pci, get_pci, SpwDcmiPci)
DEFINE_2 (get_health, get_health, unsigned)
DEFINE_1 (get_hbm_v2, v2.get_hbm, SpwDcmiHbm)
DEFINE_2 (get_load_v2, v2.get_load, unsigned)
DEFINE_1 (get_temperature_v2, v2.get_temperature, int)
DEFINE_1 (get_power_v2, v2.get_power, int)
DEFINE_1 (get_chip_v2, v2.get_chip, SpwDcmiChip)
DEFINE_1 (get_pci_v2, v2.get_pci, SpwDcmiPci)

static const SpwDcmi wrappers = {
  .init = init, .get_cards = get_cards, .get_chip_ids = get_chip_ids,
  .get_chip_count = get_chip_count, .get_card_power = get_card_power, .get_hbm = get_hbm,
  .get_ddr = get_ddr, .get_processes = get_processes, .get_load = get_load,
  .get_temperature = get_temperature, .get_power = get_power, .get_frequency = get_frequency,
  .get_chip = get_chip, .get_pci = get_pci, .get_health = get_health,
  .v2 = {
    .init = init_v2, .get_devices = get_devices_v2, .get_hbm = get_hbm_v2,
    .get_processes = get_processes_v2, .get_load = get_load_v2,
    .get_temperature = get_temperature_v2, .get_power = get_power_v2, .get_chip = get_chip_v2,
    .get_pci = get_pci_v2,
  },
};
/* clang-format on */

/* Puts a wrapper in the place of each function that the library has. */
void
spw_dcmi_recorder_record (SpwDcmi *functions)
{
  real = *functions;
  *functions = wrappers;
  spw_recorder_drop_missing (functions, &real, offsetof (SpwDcmi, uses_v2));
}

/* Fills @functions in without a library. */
void
spw_dcmi_recorder_play (SpwDcmi *functions)
{
  *functions = wrappers;
}
