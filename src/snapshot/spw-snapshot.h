/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What was read from one machine at one moment. A snapshot is filled in by whoever makes it, and
 * is immutable and safe to share between threads once sealed. All text in it is clean (spw-text.h).
 * Members are named as in the JSON form, which docs/dev/json.md describes. */

#pragma once

#include <glib-object.h>

#include "base/spw-fields.h"
#include "base/spw-measures.h"
#include "base/spw-reading.h"
#include "snapshot/spw-claim.h"
#include "snapshot/spw-problem.h"

typedef enum
{
  SPW_STATE_ACTIVE,
  SPW_STATE_ASLEEP,
  SPW_STATE_STALLED,
  SPW_STATE_LOST,
} SpwState;

/* The kernel's own buffers explain up to about this much of what no process holds. */
#define SPW_NOTABLE_REMAINDER (256 * SPW_MIB)

/* What a runtime takes of a GPU just to list it is less. */
#define SPW_LEAST_USE (32 * SPW_MIB)

/* The public label of a process of which nothing may be told. */
#define SPW_UNKNOWN_LABEL "unknown"

/* A program that waits uses less of a core. */
#define SPW_IDLE_CPU_PERCENT 5

/* The two pools of an integrated GPU. */
#define SPW_POOL_GTT "gtt"
#define SPW_POOL_CARVE_OUT "carve-out"

typedef struct _SpwProcessSample SpwProcessSample;

/* One process on one GPU, or the sum of several that make one job or app. */
struct _SpwProcessSample
{
  gint64 pid;
  gint64 start_ticks;
  gint64 job;   /* the PID that stands for its job */
  gint64 shell; /* the PID of the interactive shell that started that job */
  char *name;
  char *label;
  char *label_kind;   /* "model", "app", "script", "service", "container" or "program" */
  char *public_label; /* what any user could label it, where that is less; else NULL */
  char *app_id;
  char *icon; /* a themed icon's name, or an absolute path */
  char *unit;
  char *container;
  char *container_name;
  char *scheduler;  /* "slurm" or "kubernetes" */
  char *workload;   /* its job or pod there */
  gint64 worker_of; /* the PID of the model's process that it descends from */
  gint64 uid;
  char *user;
  char *command;
  char *brief_command; /* as the JSON has it by default; NULL unless it was read from /proc */
  char *folder;        /* the working one, when it got its name */
  char *instance;      /* the id of the MIG instance that it runs in */

  gint64 vram;
  gboolean vram_is_estimate;
  gboolean vram_from_server;
  gint64 vram_shared; /* the part of vram that other holders have too */
  gint64 gtt;
  gboolean gtt_is_estimate;
  gint64 gtt_shared;
  gint64 gtt_requested;
  gint64 spilled;

  /* Known only on a full card whose driver tells no spill. */
  char *cgroup;
  gint64 cgroup_unexplained; /* the kernel memory that is charged to it under no heading */

  double busy_percent;
  gboolean busy_is_estimate;
  gboolean busy_is_partial; /* it has queues that the driver does not account for */
  GArray *engines_percent;

  double cpu_percent;
  gint64 rss;
  gint64 elapsed_s;
  gint64 idle_s;     /* as a recording or a watcher tells it; the verdict has it for each process */
  gboolean game;     /* of a sum, that any member is one */
  gboolean mps;      /* it works through NVIDIA's Multi-Process Service */
  gboolean leftover; /* it keeps alive the memory of a process that has ended */
  gboolean paused;   /* stopped by a signal, or frozen; of a sum, that any member is */
  gboolean stale;    /* its figures are an earlier sample's, since a read hangs */

  /* Set by sealing. */
  guint index;                  /* among its device's processes */
  guint gpu;                    /* its device's index */
  const SpwProcessSample *app;  /* the sum on its GPU that it is part of, else itself */
  const SpwProcessSample *span; /* of an app: the sum over all GPUs, if its job spans several */
  GPtrArray *members; /* of a sum only: its processes, largest first; it is named after the first */
};

typedef struct _SpwDeviceSample SpwDeviceSample;

/* A GPU, or one of its MIG instances. */
struct _SpwDeviceSample
{
  char *id;
  char *name;
  char *driver;
  char *driver_version;
  char *pci_id;
  char *kind; /* "gpu", "npu" or "virtual" */
  gboolean integrated;
  gboolean inaccessible; /* no program here can open it, as in a container that was not given it */
  SpwState state;
  gboolean stale; /* its memory figures are an earlier sample's, so that it can fall asleep */
  char *health;
  gint64 xid;        /* NVIDIA's number for a recent error */
  gint64 ecc_errors; /* that could not be corrected, since the driver was loaded */
  gint64 remapped_rows;
  gint64 partitions;
  char *partition_mode;
  gboolean exclusive; /* it admits one compute process */
  gboolean occupied;  /* it admits no further one now */

  gint64 vram_total;
  gint64 vram_used;
  gint64 vram_reserved;
  gint64 visible_vram_total;
  gint64 visible_vram_used;
  gint64 gtt_total;
  gint64 gtt_used;
  gboolean use_is_estimate; /* the driver tells no use, so it is the sum of the processes */
  gint64 compute_requested; /* by a compute runtime's processes; unknown if there is none */
  char *pool;               /* of an integrated GPU: the SPW_POOL_… whose size is the capacity */
  gint64 capacity;
  gint64 free;
  gboolean free_is_estimate;
  char *free_basis;    /* how the estimate was made, in a sentence */
  char *binding_limit; /* of an integrated GPU: "ram", "gtt" or "carve-out" */
  char *gtt_setting;   /* what raises that limit, in a sentence */
  gint64 unattributed;
  gint64 spilled;
  gboolean spill_is_estimate; /* that and gtt_used are inferred from the host's RAM */

  double busy_percent;
  gboolean busy_is_estimate;
  double mem_busy_percent;
  GArray *engines_percent;
  GArray *temperatures_c;
  GArray *temperature_limits_c;
  double power_w;
  double power_cap_w;
  gint64 fan_rpm;
  gint64 fan_percent;
  gint64 core_mhz;
  gint64 core_max_mhz;
  gint64 memory_mhz;
  gint64 memory_max_mhz;
  char *clocks; /* "default" or "pinned"; NULL where they cannot be pinned */
  char *performance_level;
  GStrv throttle;
  GStrv throttle_reasons;

  gint64 pcie_lanes;
  gint64 pcie_max_lanes;
  double pcie_gts;
  double pcie_max_gts;
  gint64 pcie_bandwidth;
  gint64 numa_node;
  char *cpu_affinity;
  char *link_kind;
  GArray *link_hops; /* by the id of each GPU that it has a link to; 0 if the hops are not told */

  GPtrArray *processes; /* of SpwProcessSample, largest first */
  GPtrArray *apps;      /* the same, with those of one app summed; NULL until sealed */

  GPtrArray *instances; /* of SpwDeviceSample; NULL unless MIG has made some */

  /* Of an instance, which borrows its processes and apps from its card. */
  const SpwDeviceSample *card;
  gint64 gpu_instance; /* instances with the same number share their memory */
};

typedef struct
{
  char *name;
  double cpu_percent;
  double load[3];
  gint64 memory_total;
  gint64 memory_available;
  gint64 memory_reclaimable; /* caches that would shrink, and that the figure above leaves out */
  gint64 memory_unexplained; /* in use under no heading; read only for a driver that hides spill */
  gint64 memory_stall_us;    /* waited for memory since the boot; read only while RAM is scarce */
  gint64 uid;                /* of the user who is looking */
} SpwHostSample;

typedef struct
{
  char *url;
  char *kind; /* NULL until it has answered */
  gboolean answering;
  gboolean is_private; /* not every user could learn the names of its models */
  char *problem;       /* a sentence, which is also among the snapshot's problems */
  gint64 pid;
  char *unit;
} SpwServerSample;

typedef struct
{
  char *server; /* its URL */
  char *name;
  char *state; /* "loading", "loaded", "sleeping", "failed", or the server's own word */
  gint64 pid;
  gint64 size;
  gint64 vram; /* as the server reports it */
  double on_cpu_percent;
  gboolean on_cpu_is_asked; /* its user has limited what goes on the GPU */
  gint64 context;           /* in tokens */
  gint64 expires_in_s;
  gint64 requests; /* that are running or waiting; 0 if its server says that it is idle */
  gboolean can_unload;
  gboolean unloads_to_ram; /* and stays there until it is woken */
  gboolean stays_unloaded; /* no request brings it back, so only a person may unload it */
  gint64 unload_ram;       /* what an unload moves into RAM, if only for a moment */
} SpwModelSample;

/* A large holder that has left the GPUs in the last minute. */
typedef struct
{
  gint64 pid;
  gint64 job;
  gint64 status; /* as a shell gives it; unknown while it is awaited */
} SpwExitSample;

typedef struct
{
  GDateTime *time;   /* nullable */
  double boottime_s; /* the clock that rules and graphs go by; runs on through a suspend */
  double interval_s; /* the pace that samples were meant to come at */
  gboolean demo;     /* the figures are made up */
  SpwHostSample host;
  GPtrArray *devices;  /* of SpwDeviceSample, by id */
  GPtrArray *slots;    /* of SpwDeviceSample: as in spw-slots.h; set by sealing */
  GPtrArray *sharers;  /* of SpwProcessSample: those that only hold another process's client */
  GPtrArray *spans;    /* of SpwProcessSample: the sums of jobs on several GPUs; set by sealing */
  GPtrArray *servers;  /* of SpwServerSample */
  GPtrArray *models;   /* of SpwModelSample, server by server */
  GPtrArray *claims;   /* of SpwClaim, in order of arrival */
  GPtrArray *exits;    /* of SpwExitSample */
  GPtrArray *problems; /* of SpwProblem */
} SpwSnapshot;

extern const SpwField spw_process_fields[];
extern const SpwField spw_device_fields[];
extern const SpwField spw_instance_fields[];
extern const SpwField spw_host_fields[];
extern const SpwField spw_server_fields[];
extern const SpwField spw_model_fields[];
extern const SpwField spw_exit_fields[];

const char *spw_state_to_string (SpwState state);

SpwProcessSample *spw_process_sample_new (gint64 pid);
void spw_process_sample_free (SpwProcessSample *self);
gint64 spw_process_sample_get_total (const SpwProcessSample *self);
gboolean spw_process_sample_has_start (const SpwProcessSample *self, gint64 start_ticks);

gboolean spw_process_sample_is (const SpwProcessSample *self, const char *label_kind);
void
spw_process_sample_set_label (SpwProcessSample *self, const char *label_kind, const char *label);

SpwDeviceSample *spw_device_sample_new (void);
void spw_device_sample_free (SpwDeviceSample *self);
SpwDeviceSample *spw_device_sample_add_instance (SpwDeviceSample *self);
SpwProcessSample *spw_device_sample_ensure_process (SpwDeviceSample *self, gint64 pid);
SpwProcessSample *spw_device_sample_find_process (const SpwDeviceSample *self, gint64 pid);
void spw_device_sample_merge (SpwDeviceSample *self, const SpwDeviceSample *part);
gboolean spw_device_sample_is (const SpwDeviceSample *self, const char *kind);
gboolean spw_device_sample_is_full (const SpwDeviceSample *self);
gboolean spw_device_sample_tells_gtt (const SpwDeviceSample *self);
gboolean spw_device_sample_has_gtt (const SpwDeviceSample *self);
gboolean spw_device_sample_works_from_gtt (const SpwDeviceSample *self);
gint64 spw_device_sample_get_used (const SpwDeviceSample *self);
gint64 spw_device_sample_get_held (const SpwDeviceSample *self, const SpwProcessSample *process);
gint64 spw_device_sample_get_unexplained_gtt (const SpwDeviceSample *self);
gboolean spw_device_sample_is_worked_by (const SpwDeviceSample *self,
                                         const SpwProcessSample *process);
gboolean spw_device_sample_knows_load_of (const SpwDeviceSample *self,
                                          const SpwProcessSample *process);
gboolean spw_device_sample_is_left_idle_by (const SpwDeviceSample *self,
                                            const SpwProcessSample *process);
const SpwProcessSample *spw_device_sample_get_most_spilled (const SpwDeviceSample *self);
const SpwProcessSample *spw_device_sample_get_top_holder (const SpwDeviceSample *self);
int spw_device_sample_get_rank (const SpwDeviceSample *self);
double spw_device_sample_get_temperature (const SpwDeviceSample *self);

gboolean spw_model_sample_has_overflowed (const SpwModelSample *self);
gboolean spw_model_sample_may_be_given_up (const SpwModelSample *self, const SpwSnapshot *snapshot);
gboolean spw_model_sample_is_remote (const SpwModelSample *self, const SpwSnapshot *snapshot);
gboolean spw_model_sample_is_run_by (const SpwModelSample *self, const SpwProcessSample *process);
const SpwProcessSample *spw_model_sample_find_row (const SpwModelSample *self,
                                                   const SpwDeviceSample *device);

void spw_host_sample_init (SpwHostSample *self);
void spw_host_sample_merge (SpwHostSample *self, const SpwHostSample *other);
gint64 spw_host_sample_get_room (const SpwHostSample *self);

#define SPW_TYPE_SNAPSHOT (spw_snapshot_get_type ())
GType spw_snapshot_get_type (void);

SpwSnapshot *spw_snapshot_new (void);
SpwSnapshot *spw_snapshot_new_lost (const SpwSnapshot *last, const char *reason);
SpwSnapshot *spw_snapshot_ref (SpwSnapshot *self);
void spw_snapshot_unref (SpwSnapshot *self);
const char *spw_snapshot_find_problem (const SpwSnapshot *self, SpwProblemCode code);
const char *spw_snapshot_get_loss (const SpwSnapshot *self);
gboolean spw_snapshot_has_stale_processes (const SpwSnapshot *self);
gboolean spw_snapshot_is_starting (const SpwSnapshot *self);
void spw_snapshot_add_problem (SpwSnapshot *self,
                               SpwProblemCode code,
                               const char *source,
                               const char *device,
                               const char *message);
SpwSnapshot *
spw_snapshot_copy_with_problem (const SpwSnapshot *self, SpwProblemCode code, const char *message);
SpwServerSample *spw_snapshot_add_server (SpwSnapshot *self);
SpwModelSample *spw_snapshot_add_model (SpwSnapshot *self);
SpwExitSample *spw_snapshot_add_exit (SpwSnapshot *self);
void spw_snapshot_seal (SpwSnapshot *self);
const SpwServerSample *spw_snapshot_find_server (const SpwSnapshot *self, const char *url);
const SpwModelSample *
spw_snapshot_find_model (const SpwSnapshot *self, const char *server, const char *name);
const SpwProcessSample *spw_snapshot_find_process (const SpwSnapshot *self, gint64 pid);
gint64 spw_snapshot_get_held (const SpwSnapshot *self, gint64 pid);
gboolean spw_snapshot_find_device (const SpwSnapshot *self, const char *id, guint *index);
const SpwDeviceSample *spw_snapshot_get_device (const SpwSnapshot *self, const char *id);
gboolean spw_snapshot_follows (const SpwSnapshot *self, double previous_s);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwProcessSample, spw_process_sample_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwDeviceSample, spw_device_sample_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwSnapshot, spw_snapshot_unref)
