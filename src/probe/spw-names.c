/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-names.h"

#include "base/spw-text.h"
#include "probe/spw-file.h"

#define NAME_SIZE 128

static const char *
next_line (const char *line)
{
  const char *end = strchr (line, '\n');

  return end != NULL ? end + 1 : NULL;
}

static char *
take_name (const char *start, const char *stops)
{
  g_autofree char *name = g_strndup (start, strcspn (start, stops));

  return *g_strstrip (name) != '\0' ? spw_text_clean (name, NAME_SIZE) : NULL;
}

/* Lines are "73BF,<tab>C0,<tab>name". Products differ by revision alone. */
char *
spw_names_parse_amdgpu_ids (const char *text, gint64 product, gint64 revision)
{
  if (!spw_is_known (product) || !spw_is_known (revision))
    return NULL;

  for (const char *line = text; line != NULL; line = next_line (line))
    {
      const char *rest;

      if (spw_parse_count (line, 16, &rest) == product && *rest == ',' &&
          spw_parse_count (rest + 1, 16, &rest) == revision && *rest == ',')
        return take_name (rest + 1, "\n");
    }

  return NULL;
}

/* "Navi 21 [Radeon RX 6800]" keeps the name that it is sold under in brackets. */
static const char *
skip_to_brackets (const char *name)
{
  const char *mark = name + strcspn (name, "[\n");

  return *mark == '[' ? mark + 1 : name + strspn (name, " ");
}

/* "AMD" for "Advanced Micro Devices, Inc. [AMD/ATI]", and "Red Hat" for "Red Hat, Inc.". Nullable.
 */
static char *
take_maker (const char *line)
{
  static const char *const legal_forms[] = { " Corp",    " Inc",  " Co.", " Ltd",
                                             " Limited", " GmbH", " (" };
  char *maker = take_name (skip_to_brackets (line), "/,]\n");

  for (guint i = 0; maker != NULL && i < G_N_ELEMENTS (legal_forms); i++)
    {
      char *form = strstr (maker, legal_forms[i]);

      if (form != NULL)
        *form = '\0';
    }

  return maker;
}

char *
spw_names_parse_pci_ids (const char *text, gint64 vendor, gint64 product)
{
  g_autofree char *vendor_key = g_strdup_printf ("%04x  ", (guint) vendor);
  g_autofree char *product_key = g_strdup_printf ("\t%04x  ", (guint) product);
  const char *line = spw_find_value (text, vendor_key);
  g_autofree char *maker = line != NULL ? take_maker (line) : NULL;

  if (maker == NULL)
    return NULL;

  for (line = next_line (line); line != NULL && (*line == '\t' || *line == '#');
       line = next_line (line))
    if (g_str_has_prefix (line, product_key))
      {
        g_autofree char *name = take_name (skip_to_brackets (line + strlen (product_key)), "]\n");

        return name == NULL || g_str_has_prefix (name, maker) ? g_steal_pointer (&name)
                                                              : g_strjoin (" ", maker, name, NULL);
      }

  return g_strdup_printf ("%s %04x:%04x", maker, (guint) vendor, (guint) product);
}

static char *
read_database (const char *name)
{
  const char *const *dirs = g_get_system_data_dirs ();
  char *text = NULL;

  for (guint i = 0; text == NULL && (i == 0 || dirs[i - 1] != NULL); i++)
    {
      g_autofree char *path =
          g_build_filename (dirs[i] != NULL ? dirs[i] : "/usr/share", name, NULL);

      g_file_get_contents (path, &text, NULL, NULL);
    }

  return text;
}

/* NULL if libdrm's list lacks it. */
char *
spw_names_find_amdgpu (const SpwGpu *gpu)
{
  g_autofree char *text = read_database ("libdrm/amdgpu.ids");

  return spw_names_parse_amdgpu_ids (text, gpu->product, gpu->revision);
}

/* Never NULL: a GPU that no database knows goes by its driver and ids. */
char *
spw_names_find (const SpwGpu *gpu)
{
  const char *kind = gpu->driver != NULL ? gpu->driver : "GPU";
  g_autofree char *text = NULL;
  char *name;

  if (!spw_is_known (gpu->vendor) || !spw_is_known (gpu->product))
    return g_strdup_printf ("%s (%s)", kind, gpu->id);

  text = read_database ("hwdata/pci.ids");
  if (text == NULL)
    text = read_database ("misc/pci.ids");
  name = spw_names_parse_pci_ids (text, gpu->vendor, gpu->product);

  return name != NULL
             ? name
             : g_strdup_printf ("%s %04x:%04x", kind, (guint) gpu->vendor, (guint) gpu->product);
}
