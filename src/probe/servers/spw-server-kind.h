/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The one table behind which every kind of model server sits. No request in it but the one that
 * unloads may change anything: several harmless-looking ones load a model or wake it. */

#pragma once

#include "probe/servers/spw-http.h"
#include "snapshot/spw-server-process.h"

#define SPW_NAMELESS_MODEL "…"
#define SPW_MAX_FOLLOW_UPS 2
#define SPW_MAX_SERVED_MODELS 64

/* A model as its server tells of it. Its text is as it was sent, and any of it but the name can be
 * NULL. */
typedef struct
{
  char *name;
  const char *state; /* as in SpwModelSample; NULL for one of the server's own */
  char *own_state;
  gint64 size;
  gint64 vram;
  gint64 context;
  gint64 expires_us; /* Unix time */
  gboolean can_unload;
  gboolean on_cpu_is_asked;
  gint64 n_requests;     /* that are running or waiting */
  gint64 unload_ram;     /* what an unload moves into RAM, where the reply tells */
  gboolean may_be_empty; /* only what its server holds tells whether anything is loaded */
  guint lacking;         /* a bit for each follow-up whose path the server does not have */

  /* What tells its process, and one loading of it from the next. */
  gint64 port;
  char *file;
  char *digest;
  gboolean is_in_server; /* it has no process of its own */
} SpwServedModel;

/* A further request about a model. */
typedef struct
{
  /* NULL if none is needed. @before is the list that was read last, from which what cannot have
   * changed may be copied. */
  SpwRequest *(*ask) (SpwServedModel *model, const GPtrArray *before);
  void (*parse) (const SpwReply *reply, SpwServedModel *model);
} SpwFollowUp;

typedef struct _SpwServerKind SpwServerKind;

struct _SpwServerKind
{
  const char *id;
  guint16 default_ports[2]; /* the likelier first; an unused one is 0 */
  gboolean listens_from_child;

  /* claims() is offered every GPU process, and any other whose name begins with one of these. */
  const char *process_names[4];
  gboolean (*claims) (const SpwServerProcess *process);

  /* Nullable. Whether a process that it claims may be another program, so that only a reply can
   * tell; and whether its options rule out unloading. */
  gboolean (*is_doubtful) (const SpwServerProcess *process);
  gboolean (*forbids_unload) (const SpwServerProcess *process);

  /* Adds SpwServedModel to @models, or returns FALSE if the reply is not what this kind sends. */
  const char *list_path;
  gboolean (*parse_list) (const SpwReply *reply, GPtrArray *models);

  SpwFollowUp follow_ups[SPW_MAX_FOLLOW_UPS]; /* asked in this order; unused ones are zeroed */

  gboolean keeps_label; /* it does not name its models, so its process is not named after one */

  SpwRequest *(*ask_unload) (const SpwServedModel *model); /* nullable */
  gboolean sleeps_to_unload; /* after that the model is in RAM, and listed as sleeping */
  gboolean stays_unloaded; /* an unload drops its requests, and no new one loads the model again */

  /* Nullable. The API of its older releases, under the same id, for a server that lacks this one.
   */
  const SpwServerKind *older;
};

extern const SpwServerKind spw_comfyui_kind;
extern const SpwServerKind spw_koboldcpp_kind;
extern const SpwServerKind spw_llama_cpp_kind;
extern const SpwServerKind spw_llama_swap_kind;
extern const SpwServerKind spw_lm_studio_kind;
extern const SpwServerKind spw_ollama_kind;
extern const SpwServerKind spw_sglang_kind;
extern const SpwServerKind spw_vllm_kind;

const SpwServerKind *spw_server_kind_get (guint index);
const SpwServerKind *spw_server_kind_find (const SpwServerProcess *process);
gboolean spw_server_kind_is_sure_of (const SpwServerKind *self, const SpwServerProcess *process);
gboolean spw_server_kinds_claim (const SpwServerProcess *process);
gboolean spw_server_kind_equal (const SpwServerKind *self, const SpwServerKind *other);
GStrv spw_server_kinds_list_process_names (void);
GPtrArray *spw_served_models_new (void);
SpwServedModel *spw_served_models_add (GPtrArray *models, const char *name);
const SpwServedModel *spw_served_models_find (const GPtrArray *models, const char *name);
void spw_served_model_set_state (SpwServedModel *self, const char *word, const char *const *words);
gboolean spw_served_model_is (const SpwServedModel *self, const char *state);
