/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-job-rule.h"

#include "snapshot/commands/spw-program-name.h"

/* The script or module that it runs, or else its program. */
static const char *
get_program (const SpwRelative *process)
{
  const char *const *arguments = (const char *const *) process->arguments;
  const char *script = spw_arguments_find_script (arguments);

  if (script != NULL)
    return spw_path_get_base (script);

  return arguments[0] != NULL ? spw_path_get_base (arguments[0]) : process->name;
}

/* On a Flatpak's host, `run` is started through the runtime's loader. */
static gboolean
is_run (const SpwRelative *process)
{
  const char *const *arguments = (const char *const *) process->arguments;

  if (g_strv_length (process->arguments) > 3 && g_str_equal (arguments[1], "--library-path"))
    arguments += 3;

  return arguments[0] != NULL && g_str_equal (spw_path_get_base (arguments[0]), "spillwayctl") &&
         g_strv_contains (arguments, "run");
}

/* Whether all that it starts is one job. A name also stands for the modules below it. */
static gboolean
is_launcher (const SpwRelative *process)
{
  static const char *const names[] = {
    "accelerate",  "deepspeed",         "hydra_pmi_proxy", "mpiexec", "mpirun",
    "orted",       "orterun",           "prted",           "prterun", "sglang",
    "slurmstepd:", "torch.distributed", "torchrun",        "vllm",
  };
  g_autofree char *program = spw_name_unwrap (get_program (process));

  /* A user's own vllm.py is not vLLM. */
  for (guint i = 0; i < G_N_ELEMENTS (names) && !g_str_has_suffix (program, ".py"); i++)
    if (g_str_has_prefix (program, names[i]) && strchr (". ", program[strlen (names[i])]) != NULL)
      return TRUE;

  return is_run (process);
}

/* Python's pools start their workers afresh where they may not fork. */
static gboolean
is_spawned_worker (const SpwRelative *process)
{
  static const char *const signs[] = { "from multiprocessing.", "joblib.externals.loky.",
                                       "VLLM::", "sglang::" };

  for (guint i = 0; process->arguments[i] != NULL; i++)
    for (guint j = 0; j < G_N_ELEMENTS (signs); j++)
      if (g_str_has_prefix (process->arguments[i], signs[j]))
        return TRUE;

  return FALSE;
}

static gboolean
runs_same_script (const SpwRelative *a, const SpwRelative *b)
{
  const char *first = spw_arguments_find_script ((const char *const *) a->arguments);
  const char *second = spw_arguments_find_script ((const char *const *) b->arguments);

  return first != NULL && second != NULL &&
         g_str_equal (spw_path_get_base (first), spw_path_get_base (second));
}

/* An orphan gets a parent that did not start it: PID 1, or a process of another group. */
static gboolean
works_for (const SpwRelative *child, const SpwRelative *parent)
{
  gboolean is_orphan = parent->pid == 1 || child->group != parent->group;

  if (child->arguments[0] != NULL && g_strv_equal ((const char *const *) child->arguments,
                                                   (const char *const *) parent->arguments))
    return TRUE;

  return !is_orphan &&
         (child->is_forked || is_spawned_worker (child) || runs_same_script (child, parent));
}

/* The parent of the first of @lineage, if that is an interactive shell. Such a one gives each
 * command a process group of its own. */
static gint64
find_shell (const SpwRelative *lineage, guint length)
{
  static const char *const names[] = { "ash", "bash", "csh",  "dash", "fish", "ksh",
                                       "nu",  "sh",   "tcsh", "zsh",  NULL };

  if (length > 1 && g_strv_contains (names, lineage[1].name) &&
      lineage[1].group != lineage[0].group)
    return lineage[1].pid;

  return SPW_UNKNOWN;
}

/* @lineage is a process, its parent, and so on. */
SpwDescent
spw_job_rule_trace (const SpwRelative *lineage, guint length)
{
  guint origin = 0, leader;

  g_return_val_if_fail (length > 0, (SpwDescent){ .shell = SPW_UNKNOWN });

  while (origin + 1 < length && works_for (&lineage[origin], &lineage[origin + 1]))
    origin++;

  leader = origin;
  for (guint i = origin + 1; i < length; i++)
    if (is_launcher (&lineage[i]))
      leader = i;

  return (SpwDescent){ .leader = { lineage[leader].pid, lineage[leader].start_ticks },
                       .origin = origin,
                       .shell = find_shell (lineage + leader, length - leader) };
}

/* The PID of a leader that has ended can come to lead another job, which then keeps it. */
static void
part_namesakes (SpwJobMember *members, guint n_members)
{
  g_autoptr (GHashTable) newest = g_hash_table_new (NULL, NULL); /* PID → SpwLeader */

  for (guint i = 0; i < n_members; i++)
    {
      SpwLeader *leader = &members[i].leader;
      const SpwLeader *other = g_hash_table_lookup (newest, GINT_TO_POINTER (leader->pid));

      if (other == NULL || other->start_ticks < leader->start_ticks)
        g_hash_table_insert (newest, GINT_TO_POINTER (leader->pid), leader);
    }

  for (guint i = 0; i < n_members; i++)
    {
      SpwLeader *leader = &members[i].leader;
      const SpwLeader *other = g_hash_table_lookup (newest, GINT_TO_POINTER (leader->pid));

      if (other->start_ticks != leader->start_ticks)
        *leader = (SpwLeader){ members[i].pid, members[i].start_ticks };
    }
}

/* The users must match, since anybody can give a control group such a name. */
static gboolean
are_in_one_slurm_job (const SpwJobMember *a, const SpwJobMember *b)
{
  return a->slurm_job != NULL && a->uid == b->uid && g_strcmp0 (a->slurm_job, b->slurm_job) == 0;
}

static gboolean
is_older (const SpwLeader *a, const SpwLeader *b)
{
  return a->start_ticks != b->start_ticks ? a->start_ticks < b->start_ticks : a->pid < b->pid;
}

/* Gives one leader to the steps of a Slurm job, and to the holders of a client. */
void
spw_job_rule_join (SpwJobMember *members, guint n_members)
{
  part_namesakes (members, n_members);

  for (guint i = 0; i < n_members; i++)
    for (guint j = 0; members[i].slurm_job != NULL && j < n_members; j++)
      if (are_in_one_slurm_job (&members[i], &members[j]) &&
          is_older (&members[j].leader, &members[i].leader))
        members[i].leader = members[j].leader;

  for (guint i = 0; i < n_members; i++)
    for (guint j = 0; members[i].owner != 0 && j < n_members; j++)
      if (members[j].pid == members[i].owner)
        members[i].leader = members[j].leader;
}
