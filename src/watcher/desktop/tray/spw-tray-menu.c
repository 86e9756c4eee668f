/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/desktop/tray/spw-tray-menu.h"

#include "watcher/desktop/tray/spw-bus.h"

#define INTERFACE "com.canonical.dbusmenu"
#define ROOT_ID 0

typedef struct
{
  GVariant *properties; /* a{sv} */
  const char *action;   /* static; NULL for a separator */
  GVariant *target;     /* nullable */
} Item;

struct _SpwTrayMenu
{
  GDBusConnection *connection;
  GActionGroup *actions; /* outlives the menu */
  guint export_id;

  GArray *items; /* of Item, as published */
  GArray *draft;
  guint revision;
  int first_id; /* each layout has new ids, so that a click on an old one does nothing */
};

static void
item_clear (gpointer data)
{
  Item *item = data;

  g_variant_unref (item->properties);
  g_clear_pointer (&item->target, g_variant_unref);
}

static GArray *
create_items (void)
{
  GArray *items = g_array_new (FALSE, FALSE, sizeof (Item));

  g_array_set_clear_func (items, item_clear);

  return items;
}

static const Item *
find_item (SpwTrayMenu *self, int id)
{
  return id >= self->first_id && (guint) (id - self->first_id) < self->items->len
             ? &g_array_index (self->items, Item, id - self->first_id)
             : NULL;
}

/* NULL if there is no such item. */
static GVariant *
get_properties (SpwTrayMenu *self, int id)
{
  if (id == ROOT_ID)
    return g_variant_ref_sink (g_variant_new_parsed ("{'children-display': <'submenu'>}"));

  return find_item (self, id) != NULL ? g_variant_ref (find_item (self, id)->properties) : NULL;
}

static GVariant *
get_layout (SpwTrayMenu *self, int id, GVariant *properties, int depth)
{
  GVariantBuilder children = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("av"));

  for (guint i = 0; id == ROOT_ID && depth != 0 && i < self->items->len; i++)
    g_variant_builder_add (&children, "v",
                           g_variant_new ("(i@a{sv}av)", self->first_id + (int) i,
                                          g_array_index (self->items, Item, i).properties, NULL));

  return g_variant_new ("(u(i@a{sv}av))", self->revision, id, properties, &children);
}

/* No ids means all. */
static GVariant *
get_group_properties (SpwTrayMenu *self, GVariant *parameters)
{
  GVariantBuilder found = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(ia{sv})"));
  g_autoptr (GVariant) wanted = g_variant_get_child_value (parameters, 0);
  gsize n_ids;
  const int *ids = g_variant_get_fixed_array (wanted, &n_ids, sizeof (int));

  for (gsize i = 0; i < (n_ids > 0 ? n_ids : self->items->len); i++)
    {
      int id = n_ids > 0 ? ids[i] : self->first_id + (int) i;
      g_autoptr (GVariant) properties = get_properties (self, id);

      if (properties != NULL)
        g_variant_builder_add (&found, "(i@a{sv})", id, properties);
    }

  return g_variant_new ("(a(ia{sv}))", &found);
}

/* For the two methods that ask about one item; NULL if it, or the property, does not exist. */
static GVariant *
describe_item (SpwTrayMenu *self, const char *method, GVariant *parameters)
{
  g_autoptr (GVariant) second = g_variant_get_child_value (parameters, 1);
  g_autoptr (GVariant) properties = NULL;
  g_autoptr (GVariant) value = NULL;
  int id;

  g_variant_get_child (parameters, 0, "i", &id);
  properties = get_properties (self, id);
  if (properties == NULL)
    return NULL;
  if (g_str_equal (method, "GetLayout"))
    return get_layout (self, id, properties, g_variant_get_int32 (second));

  value = g_variant_lookup_value (properties, g_variant_get_string (second, NULL), NULL);

  return value != NULL ? g_variant_new ("(v)", value) : NULL;
}

/* Panels send one event or a list of them. Only the first click counts, since it can free the menu.
 */
static void
handle_events (SpwTrayMenu *self, GVariant *parameters)
{
  g_autoptr (GVariant) events =
      g_variant_n_children (parameters) == 1
          ? g_variant_get_child_value (parameters, 0)
          : g_variant_ref_sink (g_variant_new_array (NULL, &parameters, 1));

  for (gsize i = 0; i < g_variant_n_children (events); i++)
    {
      const Item *item;
      const char *kind;
      int id;

      g_variant_get_child (events, i, "(i&svu)", &id, &kind, NULL, NULL);
      item = find_item (self, id);
      if (item != NULL && item->action != NULL && g_str_equal (kind, "clicked"))
        {
          g_autoptr (GVariant) target = item->target != NULL ? g_variant_ref (item->target) : NULL;

          g_action_group_activate_action (self->actions, item->action, target);
          return;
        }
    }
}

static void
method_call_cb (GDBusConnection *connection,
                const char *sender,
                const char *path,
                const char *interface,
                const char *method,
                GVariant *parameters,
                GDBusMethodInvocation *invocation,
                gpointer self)
{
  GVariant *reply;

  if (g_str_has_prefix (method, "Event"))
    {
      handle_events (self, parameters);
      reply = g_str_equal (method, "Event") ? g_variant_new ("()") : g_variant_new ("(ai)", NULL);
    }
  else if (g_str_equal (method, "AboutToShow"))
    reply = g_variant_new ("(b)", FALSE);
  else if (g_str_equal (method, "AboutToShowGroup"))
    reply = g_variant_new ("(aiai)", NULL, NULL);
  else if (g_str_equal (method, "GetGroupProperties"))
    reply = get_group_properties (self, parameters);
  else
    reply = describe_item (self, method, parameters);

  if (reply != NULL)
    g_dbus_method_invocation_return_value (invocation, reply);
  else
    g_dbus_method_invocation_return_error_literal (
        invocation, G_DBUS_ERROR, G_DBUS_ERROR_INVALID_ARGS, "No such item or property");
}

static GVariant *
get_property_cb (GDBusConnection *connection,
                 const char *sender,
                 const char *path,
                 const char *interface,
                 const char *name,
                 GError **error,
                 gpointer self)
{
  if (g_str_equal (name, "Version"))
    return g_variant_new_uint32 (3);
  if (g_str_equal (name, "IconThemePath"))
    return g_variant_new_strv (NULL, 0);

  return g_variant_new_string (g_str_equal (name, "Status") ? "normal" : "ltr");
}

SpwTrayMenu *
spw_tray_menu_new (GDBusConnection *connection, GActionGroup *actions)
{
  static const GDBusInterfaceVTable vtable = { method_call_cb, get_property_cb };
  SpwTrayMenu *self = g_new0 (SpwTrayMenu, 1);

  self->connection = g_object_ref (connection);
  self->actions = actions;
  self->items = create_items ();
  self->draft = create_items ();
  self->first_id = ROOT_ID + 1;
  self->export_id = spw_bus_export (connection, SPW_TRAY_MENU_PATH, INTERFACE, &vtable, self);

  return self;
}

void
spw_tray_menu_free (SpwTrayMenu *self)
{
  g_dbus_connection_unregister_object (self->connection, self->export_id);
  g_object_unref (self->connection);
  g_array_unref (self->items);
  g_array_unref (self->draft);
  g_free (self);
}

/* Adds an item to the next menu. @label is plain text, and @target may be floating or NULL.
 * An action with a state gets a check mark. */
void
spw_tray_menu_add (SpwTrayMenu *self, const char *label, const char *action, GVariant *target)
{
  g_autoptr (GVariant) state = g_action_group_get_action_state (self->actions, action);
  g_autoptr (GString) text = g_string_new (label);
  GVariantDict properties = G_VARIANT_DICT_INIT (NULL);
  Item item = { NULL, action, target != NULL ? g_variant_ref_sink (target) : NULL };

  /* A single one would mark an access key. */
  g_string_replace (text, "_", "__", 0);
  g_variant_dict_insert (&properties, "label", "s", text->str);
  if (state != NULL)
    {
      g_variant_dict_insert (&properties, "toggle-type", "s", "checkmark");
      g_variant_dict_insert (&properties, "toggle-state", "i", g_variant_get_boolean (state));
    }

  item.properties = g_variant_ref_sink (g_variant_dict_end (&properties));
  g_array_append_val (self->draft, item);
}

void
spw_tray_menu_add_separator (SpwTrayMenu *self)
{
  Item item = { g_variant_ref_sink (g_variant_new_parsed ("{'type': <'separator'>}")) };

  g_array_append_val (self->draft, item);
}

static void
emit (SpwTrayMenu *self, const char *signal, GVariant *parameters)
{
  g_dbus_connection_emit_signal (self->connection, NULL, SPW_TRAY_MENU_PATH, INTERFACE, signal,
                                 parameters, NULL);
}

/* Changes the items in place, so that an open menu stays open. */
static void
announce_changed_items (SpwTrayMenu *self, const GArray *before)
{
  g_auto (GVariantBuilder) changed = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(ia{sv})"));
  gboolean has_changed = FALSE;

  for (guint i = 0; i < self->items->len; i++)
    if (!g_variant_equal (g_array_index (before, Item, i).properties,
                          g_array_index (self->items, Item, i).properties))
      {
        g_variant_builder_add (&changed, "(i@a{sv})", self->first_id + (int) i,
                               g_array_index (self->items, Item, i).properties);
        has_changed = TRUE;
      }

  if (has_changed)
    emit (self, "ItemsPropertiesUpdated", g_variant_new ("(a(ia{sv})a(ias))", &changed, NULL));
}

static gboolean
does_the_same (const GArray *before, const GArray *after)
{
  for (guint i = 0; i < MIN (before->len, after->len); i++)
    {
      const Item *a = &g_array_index (before, Item, i), *b = &g_array_index (after, Item, i);

      if (g_strcmp0 (a->action, b->action) != 0 ||
          (a->target != NULL && !g_variant_equal (a->target, b->target)))
        return FALSE;
    }

  return before->len == after->len;
}

/* Makes the items added since the last call the menu, and tells the panel what differs. */
void
spw_tray_menu_publish (SpwTrayMenu *self)
{
  g_autoptr (GArray) before = self->items;

  self->items = self->draft;
  self->draft = create_items ();
  if (does_the_same (before, self->items))
    {
      announce_changed_items (self, before);
      return;
    }

  self->first_id += (int) before->len;
  emit (self, "LayoutUpdated", g_variant_new ("(ui)", ++self->revision, ROOT_ID));
}
