/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the window shares with its actions. */

#pragma once

#include "app/history/spw-history-page.h"
#include "app/models/spw-model-list.h"
#include "app/models/spw-models-page.h"
#include "app/now/spw-now-page.h"
#include "app/spw-player.h"
#include "app/spw-start-offer.h"
#include "app/spw-window.h"

struct _SpwWindow
{
  AdwApplicationWindow parent_instance;

  AdwToastOverlay *toasts;
  GtkRevealer *banner;
  GtkLabel *banner_label;
  GtkButton *banner_button;
  GtkStack *stack;
  AdwViewSwitcherTitle *switcher_title;
  GtkWidget *bottom_switcher;
  AdwViewStack *pages;
  AdwStatusPage *lost_page;
  AdwStatusPage *empty_page;
  SpwModelList *lone_models;
  AdwStatusPage *error_page;
  GtkAdjustment *width;
  GtkAdjustment *scrolling;
  GtkSingleSelection *selection;
  SpwNowPage *now_page;
  SpwModelsPage *models_page;
  SpwHistoryPage *history_page;
  GtkLabel *history_problem;
  SpwStartOffer *start_offer;
  AdwBin *player_bin;
  SpwPlayer *player; /* NULL unless it shows a recording */

  SpwMachine *machine;
  GSettings *settings;
  char *wanted_gpu; /* asked for before the first sample */
  gboolean has_chosen_gpu;
  gboolean is_paused;
  GtkWidget *page; /* the one that is shown */
  gboolean narrow;
  gboolean wide;
  guint adapt_id;
};

void spw_window_add_actions (SpwWindow *self);
void spw_window_set_paused (SpwWindow *self, gboolean is_paused);
