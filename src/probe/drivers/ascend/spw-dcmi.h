/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Huawei's DCMI library. It has two families of calls: the older goes by card and chip, and the
 * newer, for the Ascend 950, by one device id, which is passed as the card here. */

#pragma once

#include <gio/gio.h>

#define SPW_DCMI_MAX_CARDS 64
#define SPW_DCMI_ERROR_NOT_SUPPORTED (-8255)

/* The call is not told the array's size, and writes more records than its manual says. */
#define SPW_DCMI_MAX_PROCESSES 1024

typedef struct
{
  unsigned long long size_mib;
  unsigned frequency;
  unsigned long long used_mib;
  int temperature;
  unsigned bandwidth_percent;
} SpwDcmiHbm;

typedef struct
{
  unsigned long long size_mib;
  unsigned long long available_mib;
  unsigned frequency;
  unsigned long huge_pages[3];
  unsigned used_percent;
  unsigned char reserved[60];
} SpwDcmiDdr;

typedef struct
{
  int pid;
  unsigned long bytes;
} SpwDcmiProcess;

typedef struct
{
  char type[32];
  char name[32];
  char version[32];
  unsigned n_cores;
  char npu_name[32]; /* the older call leaves it alone */
} SpwDcmiChip;

typedef struct
{
  unsigned ids[4];
  int domain;
  unsigned bus;
  unsigned device;
  unsigned function;
  unsigned char reserved[32];
} SpwDcmiPci;

/* DCMI exists only for 64-bit machines; elsewhere it is never found. */
#if GLIB_SIZEOF_VOID_P == 8
G_STATIC_ASSERT (sizeof (SpwDcmiHbm) == 32 && offsetof (SpwDcmiHbm, used_mib) == 16);
G_STATIC_ASSERT (sizeof (SpwDcmiDdr) == 112 && offsetof (SpwDcmiDdr, used_percent) == 48);
G_STATIC_ASSERT (sizeof (SpwDcmiProcess) == 16 && sizeof (SpwDcmiChip) == 132);
G_STATIC_ASSERT (sizeof (SpwDcmiPci) == 64 && offsetof (SpwDcmiPci, bus) == 20);
#endif

/* Each is NULL if the library lacks it. */
typedef struct
{
  int (*init) (void);
  int (*get_cards) (int *count, int *ids, int room);
  int (*get_chip_ids) (int card, int *n_chips, int *mcu, int *cpu);
  int (*get_chip_count) (int card, int *n_chips);
  int (*get_card_power) (int card, int *);
  int (*get_hbm) (int card, int chip, SpwDcmiHbm *);
  int (*get_ddr) (int card, int chip, SpwDcmiDdr *);
  int (*get_processes) (int card, int chip, SpwDcmiProcess *, int *count);
  int (*get_load) (int card, int chip, int type, unsigned *);
  int (*get_temperature) (int card, int chip, int *);
  int (*get_power) (int card, int chip, int *);
  int (*get_frequency) (int card, int chip, int type, unsigned *);
  int (*get_chip) (int card, int chip, SpwDcmiChip *);
  int (*get_pci) (int card, int chip, SpwDcmiPci *);
  int (*get_health) (int card, int chip, unsigned *);

  struct
  {
    int (*init) (void);
    int (*get_devices) (int *ids, int *count, int room);
    int (*get_hbm) (int id, SpwDcmiHbm *);
    int (*get_processes) (int id, SpwDcmiProcess *, int *count);
    int (*get_load) (int id, int type, unsigned *);
    int (*get_temperature) (int id, int *);
    int (*get_power) (int id, int *);
    int (*get_chip) (int id, SpwDcmiChip *);
    int (*get_pci) (int id, SpwDcmiPci *);

  } v2;

  gboolean uses_v2;
} SpwDcmi;

/* Each gives TRUE if the function is there and succeeds: one of the older family, one of the newer,
 * and one of whichever is in use, for the chip of a SpwGpu. They wait for their turn. */
#define SPW_DCMI_OLD(dcmi, function, ...)                                                          \
  (!(dcmi)->uses_v2 && SPW_DCMI_CALL ((dcmi)->function, __VA_ARGS__))
#define SPW_DCMI_NEW(dcmi, function, ...)                                                          \
  ((dcmi)->uses_v2 && SPW_DCMI_CALL ((dcmi)->v2.function, __VA_ARGS__))
#define SPW_DCMI(dcmi, function, gpu, ...)                                                         \
  (SPW_DCMI_NEW (dcmi, function, (gpu)->card, __VA_ARGS__) ||                                      \
   SPW_DCMI_OLD (dcmi, function, (gpu)->card, (gpu)->chip, __VA_ARGS__))

#define SPW_DCMI_CALL(function, ...)                                                               \
  ((function) != NULL &&                                                                           \
   (spw_dcmi_begin_call (), spw_dcmi_end_call (#function, (function) (__VA_ARGS__))))

void spw_dcmi_begin_call (void);
gboolean spw_dcmi_end_call (const char *function, int code);
const SpwDcmi *spw_dcmi_get (const char *sysroot, GError **error);
