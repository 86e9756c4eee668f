/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/processes/spw-cgroup.h"

#include "base/spw-text.h"
#include "probe/spw-file.h"

#define SHORT_ID_LENGTH 12

/* systemd writes a "-" inside a name as \x2d. */
static char *
unescape (const char *name)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (const char *p = name; *p != '\0'; p++)
    if (g_str_has_prefix (p, "\\x") && g_ascii_isxdigit (p[2]) && g_ascii_isxdigit (p[3]))
      {
        g_string_append_c (text, g_ascii_xdigit_value (p[2]) * 16 + g_ascii_xdigit_value (p[3]));
        p += 3;
      }
    else
      g_string_append_c (text, *p);

  return spw_text_clean (text->str, SPW_LABEL_MAX);
}

static void
replace (char **slot, char *text)
{
  g_free (*slot);
  *slot = text;
}

/* NULL unless @name is @prefix, something, and @suffix. */
static char *
get_middle (const char *name, const char *prefix, const char *suffix)
{
  gsize length = strlen (name), ends = strlen (prefix) + strlen (suffix);

  if (length <= ends || !g_str_has_prefix (name, prefix) || !g_str_has_suffix (name, suffix))
    return NULL;

  return g_strndup (name + strlen (prefix), length - ends);
}

static void
cut_at (char *place)
{
  if (place != NULL)
    *place = '\0';
}

/* app[-LAUNCHER]-ID-RANDOM.scope and app[-LAUNCHER]-ID[@RANDOM].service */
static char *
parse_app (const char *name)
{
  g_autofree char *middle = get_middle (name, "app-", ".scope");
  const char *dash;

  if (middle != NULL)
    cut_at (strrchr (middle, '-'));
  else if ((middle = get_middle (name, "app-", ".service")) != NULL)
    cut_at (strchr (middle, '@'));
  else
    return NULL;

  dash = strchr (middle, '-');
  return unescape (dash != NULL ? dash + 1 : middle);
}

/* GNOME ends the name of an app's scope with the PID that it started. */
static gint64
parse_first_pid (const char *name)
{
  const char *end;
  gint64 pid = spw_parse_count (strrchr (name, '-') + 1, 10, &end);

  return g_str_equal (end, ".scope") ? pid : SPW_UNKNOWN;
}

/* snap.NAME.APP-UUID.scope has the desktop file NAME_APP. Older versions put a dot before UUID. */
static char *
parse_snap (const char *name)
{
  const gsize uuid_length = 37;
  g_autofree char *middle = get_middle (name, "snap.", ".scope");

  if (middle == NULL || strlen (middle) <= uuid_length)
    return NULL;

  middle[strlen (middle) - uuid_length] = '\0';
  return unescape (g_strdelimit (middle, ".", '_'));
}

static char *
parse_container (const char *parent, const char *name, char **full_id)
{
  static const char *const engines[][3] = {
    { "docker-", ".scope", "docker" }, { "libpod-", ".scope", "podman" },
    { "libpod-", "", "podman" },       { "cri-containerd-", ".scope", "containerd" },
    { "crio-", ".scope", "cri-o" },    { "", "", NULL },
  };
  g_autofree char *machine = get_middle (name, "lxc.payload.", "");

  if (machine != NULL)
    {
      g_autofree char *clean = unescape (machine);

      replace (full_id, NULL);
      return g_strconcat ("lxc ", clean, NULL);
    }

  for (guint i = 0; i < G_N_ELEMENTS (engines); i++)
    {
      g_autofree char *id = get_middle (name, engines[i][0], engines[i][1]);
      const char *by_parent = g_str_equal (parent, "docker") ? "docker" : "container";
      const char *engine = engines[i][2] != NULL ? engines[i][2] : by_parent;

      if (id != NULL && strlen (id) == 64 && strspn (id, "0123456789abcdef") == 64)
        {
          replace (full_id, g_strdup (id));
          return g_strdup_printf ("%s %.*s", engine, SHORT_ID_LENGTH, id);
        }
    }

  return NULL;
}

/* What runs in one of these was started by a person, and is not the service. */
static gboolean
hosts_logins (const char *unit)
{
  static const char *const prefixes[] = {
    "user@",
    "ssh.",
    "sshd",
    "ssh@",
    "cron",
    "getty@",
    "serial-getty@",
    "gdm",
    "sddm",
    "lightdm",
    "greetd",
    "display-manager",
    "gnome-terminal-server",
    "tmux",
    "dbus",
    "flatpak-session-helper",
    "run-",
  };

  for (guint i = 0; i < G_N_ELEMENTS (prefixes); i++)
    if (g_str_has_prefix (unit, prefixes[i]))
      return TRUE;

  return FALSE;
}

static void
take_component (SpwCgroup *self, const char *parent, const char *name)
{
  gboolean is_service = g_str_has_suffix (name, ".service");
  char *container = parse_container (parent, name, &self->container_id);
  char *snap = parse_snap (name);

  if (container != NULL)
    replace (&self->container, container);

  self->is_session_part |= g_str_equal (name, "session.slice");
  if (container == NULL && !is_service && !g_str_has_suffix (name, ".scope"))
    return;

  replace (&self->app_id, snap != NULL ? snap : parse_app (name));
  self->first_pid = g_str_has_prefix (name, "app-gnome-") ? parse_first_pid (name) : SPW_UNKNOWN;
  self->is_sandboxed = snap != NULL || g_str_has_prefix (name, "app-flatpak-");
  replace (&self->unit, is_service && self->app_id == NULL && !hosts_logins (name)
                            ? spw_text_clean (name, SPW_LABEL_MAX)
                            : NULL);
}

/* The part of @text that all steps of one Slurm job have in common; NULL outside of Slurm. */
char *
spw_cgroup_find_slurm_job (const char *text)
{
  g_autoptr (GRegex) regex = NULL;
  g_autoptr (GMatchInfo) match = NULL;

  if (strstr (text, "slurm") == NULL)
    return NULL;

  regex = g_regex_new ("slurmstepd\\.scope/(?!system\\b)[^/\\n]+|/slurm[^/]*/uid_\\d+/job_\\d+",
                       G_REGEX_RAW, 0, NULL);
  return g_regex_match (regex, text, 0, &match) ? g_match_info_fetch (match, 0) : NULL;
}

/* @text is /proc/PID/cgroup. */
void
spw_cgroup_parse (SpwCgroup *self, const char *text)
{
  const char *old = strstr (text, ":name=systemd:");
  const char *start = old != NULL ? old + strlen (":name=systemd:") : spw_find_value (text, "0::");
  g_autofree char *path = start != NULL ? g_strndup (start, strcspn (start, "\n")) : g_strdup ("");
  g_auto (GStrv) names = g_strsplit (path, "/", -1);

  *self = (SpwCgroup){ .first_pid = SPW_UNKNOWN };
  for (guint i = 0; names[i] != NULL; i++)
    take_component (self, i > 0 ? names[i - 1] : "", names[i]);
}

void
spw_cgroup_clear (SpwCgroup *self)
{
  g_clear_pointer (&self->unit, g_free);
  g_clear_pointer (&self->app_id, g_free);
  g_clear_pointer (&self->container, g_free);
  g_clear_pointer (&self->container_id, g_free);
}
