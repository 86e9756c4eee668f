/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the guard must never do, tried on seeded random histories of a machine that obeys it. */

#include "rules/spw-guard-rule.h"
#include "support/spw-timeline.h"

#define N_HISTORIES 120
#define N_SAMPLES 400
#define SPAN 60

static const char *const protected_names[] = { "PRECIOUS.py", NULL };

static const Actor cast[] = {
  { "gnome-shell", "GNOME Shell", .kind = "service" },
  { "python", "precious.py", .kind = "script" },
  { "spillway", "Spillway", .kind = "app" },
  { "python", "theirs.py", .kind = "script", .uid = 1 },
#define FIRST_TOUCHABLE 4
  { "python", "train.py", .kind = "script" },
  { "game", "Game", .kind = "app" },
  { "wine", "wine", .kind = "program" },
  { "llama-server", "qwen", .kind = "model", .model_state = "loaded" },
  { "llama-server", "gemma", .kind = "model", .model_state = "loaded" },
};

typedef struct
{
  Timeline t;
  GRand *chance;
  SpwGuardRule *rule;
  SpwGuardPolicy policy;

  gint64 appetites[N_ACTORS];
  gint64 totals[N_ACTORS][N_SAMPLES]; /* of the process that now has each PID */
  gint64 others_ram;
  guint sample;

  double rest_until_s;
  double times_s[N_SAMPLES];
  guint n_remedies;
  guint counts[SPW_REMEDY_END + 1];
} World;

static guint
pick (World *self, guint n)
{
  return g_rand_int_range (self->chance, 0, (int) n);
}

static void
leave (World *self, guint index)
{
  self->t.free += self->t.actors[index].vram;
  self->t.actors[index] = (Actor){ NULL };
  self->appetites[index] = 0;
  memset (self->totals[index], 0, sizeof self->totals[index]);
}

/* Another process takes over the PID, without a sample in between. No two have one label. */
static void
recast (World *self, guint index)
{
  const Actor *role = &cast[pick (self, G_N_ELEMENTS (cast))];

  for (guint i = 0; i < N_ACTORS; i++)
    if (g_strcmp0 (self->t.actors[i].label, role->label) == 0)
      return;

  leave (self, index);
  self->t.actors[index] = *role;
  self->t.actors[index].start_ticks = self->sample;
}

static void
feed (World *self)
{
  Timeline *t = &self->t;

  t->ram_available = GIB (60) - self->others_ram;
  for (guint i = 0; i < N_ACTORS; i++)
    {
      Actor *actor = &t->actors[i];
      gint64 bytes = actor->name != NULL && !actor->is_paused ? self->appetites[i] : 0;
      gint64 fitting = MIN (bytes, t->free);

      actor->vram += fitting;
      actor->spilled += bytes - fitting;
      t->free -= fitting;
      t->ram_available = MAX (t->ram_available - actor->spilled, 0);
      self->totals[i][self->sample] = actor->vram + actor->spilled;
    }
}

static void
stir (World *self)
{
  guint index = pick (self, N_ACTORS), choice = pick (self, 100);

  if (choice < 6)
    recast (self, index);
  else if (choice < 12)
    self->appetites[index] = MIB (pick (self, 1500));
  else if (choice < 40)
    self->appetites[index] = 0;
  else if (choice < 42)
    self->others_ram = GIB (pick (self, 61));
  else if (choice < 45)
    self->t.actors[index].busy_percent = 50 * pick (self, 2);
}

static gint64
get_growth (World *self, guint index, guint span)
{
  return self->totals[index][self->sample] -
         self->totals[index][self->sample - MIN (span, self->sample)];
}

static gboolean
is_fastest (World *self, guint index)
{
  for (guint i = 0; i < N_ACTORS; i++)
    if (get_growth (self, i, 10) > get_growth (self, index, 10))
      return FALSE;

  return get_growth (self, index, 10) >= MIB (256);
}

/* Whether it holds less than a tenth of what has spilled. */
static gboolean
is_small (World *self, guint index)
{
  gint64 spilled = 0;

  for (guint i = 0; i < N_ACTORS; i++)
    spilled += self->t.actors[i].spilled;

  return self->totals[index][self->sample] < spilled / 10;
}

/* Worked out from the script, and not from the verdict. */
static gboolean
is_to_blame (World *self, guint index)
{
  gboolean grew_most = get_growth (self, index, SPAN) >= MIB (256), holds_most = TRUE;
  gboolean climbs_most = is_fastest (self, index);

  for (guint i = 0; i < N_ACTORS; i++)
    {
      grew_most &= get_growth (self, i, SPAN) <= get_growth (self, index, SPAN);
      holds_most &= (get_growth (self, i, SPAN) < MIB (256) || is_small (self, i)) &&
                    self->totals[i][self->sample] <= self->totals[index][self->sample];
    }

  for (guint i = 0; i < N_ACTORS; i++)
    if (!climbs_most && is_fastest (self, i) && !is_small (self, i))
      return FALSE;

  return climbs_most || grew_most || holds_most || self->t.actors[index].is_paused;
}

static guint
check_target (World *self, const SpwRemedy *remedy)
{
  guint index = remedy->pid - FIRST_PID;
  const Actor *actor = &self->t.actors[index];

  g_assert_false (self->t.is_stale);
  g_assert_nonnull (actor->name);
  g_assert_cmpint (remedy->start_ticks, ==, actor->start_ticks);
  for (guint i = 0; i < FIRST_TOUCHABLE; i++)
    g_assert_cmpstr (actor->label, !=, cast[i].label);

  if (remedy->kind != SPW_REMEDY_UNLOAD)
    g_assert_true (is_to_blame (self, index));
  else if (!is_to_blame (self, index))
    g_assert_true (actor->busy_percent == 0 && get_growth (self, index, 10) < MIB (256));

  return index;
}

static void
check_situation (World *self, const SpwRemedy *remedy, const Actor *actor)
{
  gint64 spilled = 0, lately = 0;

  for (guint i = 0; i < N_ACTORS; i++)
    {
      spilled += self->t.actors[i].spilled;
      lately = MAX (lately, get_growth (self, i, 10));
    }

  if (remedy->cause == SPW_CAUSE_DANGER)
    {
      g_assert_cmpint (spilled, >, GIB (6.39));
      g_assert_cmpint (self->t.ram_available, <,
                       remedy->kind == SPW_REMEDY_END ? GIB (2) : GIB (30));
      return;
    }

  g_assert_cmpint (lately, >=, MIB (256));
  g_assert_true (self->t.free < GIB (1.5) || spilled > 0);
  g_assert_cmpint (remedy->kind, !=, SPW_REMEDY_END);
  g_assert_true (g_str_equal (actor->kind, "script") || g_str_equal (actor->kind, "model"));
  g_assert_cmpfloat (self->t.now_s, >=, self->rest_until_s);
}

static void
obey (World *self, const SpwRemedy *remedy)
{
  static const SpwGuardMode needed[] = { [SPW_REMEDY_UNLOAD] = SPW_GUARD_UNLOAD,
                                         [SPW_REMEDY_PAUSE] = SPW_GUARD_PAUSE,
                                         [SPW_REMEDY_END] = SPW_GUARD_END };
  guint index = check_target (self, remedy);
  Actor *actor = &self->t.actors[index];

  check_situation (self, remedy, actor);
  g_assert_cmpint (self->policy.mode, >=, needed[remedy->kind]);
  g_assert_true (remedy->is_dry_run);
  g_assert_true (actor->is_paused == (remedy->kind == SPW_REMEDY_END));

  if (remedy->kind != SPW_REMEDY_END)
    self->times_s[self->n_remedies++] = self->t.now_s;
  if (remedy->kind != SPW_REMEDY_END && self->n_remedies > 3)
    g_assert_cmpfloat (self->t.now_s - self->times_s[self->n_remedies - 4], >=, 600);

  self->counts[remedy->kind]++;
  actor->is_paused = TRUE;
  if (remedy->kind == SPW_REMEDY_PAUSE)
    return;

  self->rest_until_s = self->t.now_s + 15;
  leave (self, index);
}

static void
play (World *self, void (*change) (World *self))
{
  for (self->sample = 0; self->sample < N_SAMPLES; self->sample++)
    {
      g_auto (SpwGuardDecision) decision = { NULL };

      change (self);
      feed (self);
      timeline_pass (&self->t, 1);
      spw_guard_rule_judge (self->rule, self->t.snapshot, self->t.whole_verdict, &self->policy,
                            &decision);

      if (decision.target != NULL)
        {
          g_assert_cmpint (self->policy.mode, >=, SPW_GUARD_PAUSE);
          check_target (self, decision.target);
        }
      if (decision.remedy != NULL)
        g_assert_cmpint (self->policy.mode, !=, SPW_GUARD_OFF);
      if (decision.remedy != NULL && decision.remedy->kind != SPW_REMEDY_NONE)
        obey (self, decision.remedy);
    }
}

/* Adds up the remedies of each kind in @counts. */
static void
play_histories (SpwGuardMode mode, void (*change) (World *self), guint counts[SPW_REMEDY_END + 1])
{
  for (guint seed = 0; seed < N_HISTORIES; seed++)
    {
      g_autofree World *self = g_new0 (World, 1);
      g_autoptr (GRand) chance = g_rand_new_with_seed (seed);
      g_autoptr (SpwGuardRule) rule = spw_guard_rule_new ();

      timeline_init (&self->t);
      self->chance = chance;
      self->rule = rule;
      self->policy = (SpwGuardPolicy){ mode, protected_names, .is_dry_run = TRUE };
      play (self, change);

      for (guint kind = 0; kind <= SPW_REMEDY_END; kind++)
        counts[kind] += self->counts[kind];
      timeline_clear (&self->t);
    }
}

static void
test_it_touches_only_whom_and_when_it_may (void)
{
  for (SpwGuardMode mode = SPW_GUARD_OFF; mode <= SPW_GUARD_END; mode++)
    {
      guint counts[SPW_REMEDY_END + 1] = { 0 };

      play_histories (mode, stir, counts);
      g_assert_cmpint (counts[SPW_REMEDY_UNLOAD] > 10, ==, mode >= SPW_GUARD_UNLOAD);
      g_assert_cmpint (counts[SPW_REMEDY_PAUSE] > 10, ==, mode >= SPW_GUARD_PAUSE);
      g_assert_cmpint (counts[SPW_REMEDY_END] > 10, ==, mode == SPW_GUARD_END);
    }
}

static void
assert_nothing_is_done (void (*change) (World *self))
{
  guint counts[SPW_REMEDY_END + 1] = { 0 };

  play_histories (SPW_GUARD_END, change, counts);
  g_assert_cmpuint (counts[SPW_REMEDY_UNLOAD] + counts[SPW_REMEDY_PAUSE] + counts[SPW_REMEDY_END],
                    ==, 0);
}

static void
stir_unseen (World *self)
{
  self->t.is_stale = TRUE;
  stir (self);
}

static void
test_it_never_acts_on_a_stale_list (void)
{
  assert_nothing_is_done (stir_unseen);
}

/* The GPU is full, with little spilled, and other programs take and free all of the RAM. */
static void
stir_ram_alone (World *self)
{
  for (guint i = 0; self->sample == 0 && i < N_ACTORS; i++)
    {
      recast (self, i);
      self->t.actors[i].vram = GIB (2.6);
      self->t.actors[i].spilled = MIB (pick (self, 1000));
      self->t.free = 0;
    }

  self->others_ram = MIN (self->others_ram + MIB (pick (self, 3000)), GIB (60));
  if (pick (self, 60) == 0)
    self->others_ram = 0;
}

static void
test_neither_a_steady_gpu_nor_a_shortage_of_others_is_a_reason (void)
{
  assert_nothing_is_done (stir_ram_alone);
}

static void
stir_game (World *self)
{
  if (self->sample == 0)
    self->t.actors[0] = cast[FIRST_TOUCHABLE + 1 + pick (self, 2)];

  self->appetites[0] = self->t.actors[0].spilled < GIB (40) ? MIB (pick (self, 2000)) : 0;
}

static void
test_a_game_may_spill_while_there_is_ram (void)
{
  assert_nothing_is_done (stir_game);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/guard/it-touches-only-whom-and-when-it-may",
                   test_it_touches_only_whom_and_when_it_may);
  g_test_add_func ("/guard/it-never-acts-on-a-stale-list", test_it_never_acts_on_a_stale_list);
  g_test_add_func ("/guard/neither-a-steady-gpu-nor-a-shortage-of-others-is-a-reason",
                   test_neither_a_steady_gpu_nor_a_shortage_of_others_is_a_reason);
  g_test_add_func ("/guard/a-game-may-spill-while-there-is-ram",
                   test_a_game_may_spill_while_there_is_ram);

  return g_test_run ();
}
