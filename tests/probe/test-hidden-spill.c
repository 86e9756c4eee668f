/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The inference of a spill that the driver does not tell, on seeded histories. */

#include "probe/spw-hidden-spill.h"

#define N_SEEDS 200
#define N_SAMPLES 600
#define RAM (64 * SPW_GIB)
#define VRAM (24 * SPW_GIB)

/* A machine with one card that hides its spill, and an integrated GPU. */
typedef struct
{
  GRand *rand;
  SpwHiddenSpill *rule;
  double now_s;
  gboolean is_full;
  gboolean has_hypervisor;
  gint64 drift;     /* of the kernel's own pages */
  gint64 driver;    /* what the driver has for itself, or in its pool of freed pages */
  gint64 guests;    /* of the hypervisor */
  gint64 other_gtt; /* of the integrated GPU */
  gint64 other_pool;
  gint64 programs;
  gint64 just_freed; /* on the CPUs' own lists */
  gint64 managed;    /* what job 7 has spilled */
  gint64 vulkan;     /* what has spilled without a charge to anybody */
  const char *neighbours_group;
} World;

static void
world_clear (World *self)
{
  g_rand_free (self->rand);
  spw_hidden_spill_free (self->rule);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (World, world_clear)

static World
create_world (guint seed)
{
  return (World){ g_rand_new_with_seed (seed), spw_hidden_spill_new (), .now_s = 1000,
                  .neighbours_group = "/b" };
}

static gint64
pick_mib (World *self, int least, int most)
{
  return g_rand_int_range (self->rand, least, most + 1) * SPW_MIB;
}

static gboolean
once_in (World *self, int count)
{
  return g_rand_int_range (self->rand, 0, count) == 0;
}

static void
add_process (SpwDeviceSample *card, gint64 pid, const char *group, gint64 charged)
{
  SpwProcessSample *process = spw_device_sample_ensure_process (card, pid);

  process->job = pid;
  process->cgroup = g_strdup (group);
  process->cgroup_unexplained = charged;
}

/* Returns the next snapshot, whose first device is the card. */
static SpwSnapshot *
take_sample (World *self)
{
  SpwSnapshot *snapshot = spw_snapshot_new ();
  SpwDeviceSample *card = spw_device_sample_new (), *other = spw_device_sample_new ();
  g_autoptr (GPtrArray) cards = g_ptr_array_new ();
  gint64 unexplained = self->drift + self->driver + self->guests + self->other_gtt +
                       self->other_pool + self->just_freed + self->managed + self->vulkan;

  snapshot->boottime_s = ++self->now_s;
  snapshot->host.memory_total = RAM;
  snapshot->host.memory_available = MAX (RAM - self->programs - unexplained, 0);
  snapshot->host.memory_unexplained = self->has_hypervisor ? SPW_UNKNOWN : RAM + unexplained;

  card->id = g_strdup ("card");
  card->vram_total = VRAM;
  card->free = self->is_full ? 20 * SPW_MIB : VRAM / 2;
  add_process (card, 8, self->neighbours_group,
               g_str_equal (self->neighbours_group, "/a") ? self->managed : pick_mib (self, 0, 30));
  add_process (card, 7, "/a", self->managed);
  other->gtt_used = self->other_gtt;
  g_ptr_array_add (snapshot->devices, card);
  g_ptr_array_add (snapshot->devices, other);

  g_ptr_array_add (cards, card);
  spw_hidden_spill_infer (self->rule, snapshot, cards);
  return snapshot;
}

/* A second in which nothing spills. */
static void
live (World *self)
{
  gint64 gtt = once_in (self, 15) ? pick_mib (self, 0, 4000) : self->other_gtt;
  gint64 programs = once_in (self, 10) ? pick_mib (self, 2000, 20000) : self->programs;

  self->drift += pick_mib (self, -4, 6);
  self->other_pool = MAX (self->other_pool + self->other_gtt - gtt, 0);
  self->other_gtt = gtt;
  self->just_freed =
      programs < self->programs ? (self->programs - programs) / 8 : self->just_freed / 2;
  self->programs = programs;
  if (self->has_hypervisor && once_in (self, 40))
    self->guests = pick_mib (self, 0, 16000);

  /* The pool grows only while the card has room, and a load takes a little for itself. */
  if (!self->is_full && once_in (self, 10))
    self->driver = pick_mib (self, 0, 8000);
  else if (once_in (self, 60) && (self->is_full = !self->is_full))
    self->driver += pick_mib (self, 0, 700);
}

static void
test_a_healthy_machine_has_none (void)
{
  guint n_full = 0;

  for (guint seed = 0; seed < N_SEEDS; seed++)
    {
      g_auto (World) world = create_world (seed);

      world.has_hypervisor = seed % 4 == 0;
      for (guint i = 0; i < N_SAMPLES; i++)
        {
          g_autoptr (SpwSnapshot) snapshot = NULL;

          live (&world);
          snapshot = take_sample (&world);
          n_full += world.is_full;
          if (spw_is_known (((SpwDeviceSample *) snapshot->devices->pdata[0])->spilled))
            g_error ("Seed %u has a spill in sample %u", seed, i);
        }
    }

  g_assert_cmpuint (n_full, >, N_SEEDS * N_SAMPLES / 4);
}

/* Fills the card, and lets 4 GiB or a little more go into @where. Returns the last snapshot. */
static SpwSnapshot *
spill (World *self, gint64 *where)
{
  gint64 rate = pick_mib (self, 40, 2000);

  self->is_full = TRUE;
  for (; *where < 4 * SPW_GIB; *where += rate)
    spw_snapshot_unref (take_sample (self));

  return take_sample (self);
}

static void
test_only_evidence_names_a_job (void)
{
  for (guint seed = 0; seed < N_SEEDS; seed++)
    {
      g_auto (World) world = create_world (seed);
      gboolean is_managed = seed % 4 != 0, is_shared = seed % 4 == 1;
      g_autoptr (SpwSnapshot) snapshot = NULL;
      const SpwDeviceSample *card;

      world.has_hypervisor = seed % 4 == 2;
      world.neighbours_group = is_shared ? "/a" : "/b";
      snapshot = spill (&world, is_managed ? &world.managed : &world.vulkan);
      card = g_ptr_array_index (snapshot->devices, 0);

      g_assert_true (card->spill_is_estimate);
      g_assert_cmpint (ABS (card->spilled - world.managed - world.vulkan), <, 64 * SPW_MIB);
      g_assert_cmpint (spw_device_sample_find_process (card, 8)->spilled, ==, SPW_UNKNOWN);
      g_assert_cmpint (spw_device_sample_find_process (card, 7)->spilled, ==,
                       is_managed && !is_shared ? world.managed : SPW_UNKNOWN);
    }
}

static gint64
read_spilled (World *self)
{
  g_autoptr (SpwSnapshot) snapshot = take_sample (self);

  return ((SpwDeviceSample *) snapshot->devices->pdata[0])->spilled;
}

static void
test_the_pool_is_no_spill (void)
{
  g_auto (World) world = create_world (1);

  spw_snapshot_unref (spill (&world, &world.vulkan));
  world.driver = world.vulkan;
  world.vulkan = 0;
  world.is_full = FALSE;
  g_assert_cmpint (read_spilled (&world), ==, 0);

  world.is_full = TRUE;
  for (guint i = 0; i < 20; i++)
    g_assert_cmpint (read_spilled (&world), <=, 0);
  g_assert_cmpint (read_spilled (&world), ==, SPW_UNKNOWN);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/hidden-spill/healthy", test_a_healthy_machine_has_none);
  g_test_add_func ("/hidden-spill/evidence", test_only_evidence_names_a_job);
  g_test_add_func ("/hidden-spill/pool", test_the_pool_is_no_spill);
  return g_test_run ();
}
