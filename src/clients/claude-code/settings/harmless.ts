/** Keys that change what is shown, asked or allowed, and nothing that the model is sent. */
export const HARMLESS_KEYS = [
  '$schema',
  'agentPushNotifEnabled',
  'attribution',
  'autoScrollEnabled',
  'autoUpdatesChannel',
  'cleanupPeriodDays',
  'companyAnnouncements',
  'defaultView',
  'desktopSessionCleanupPeriodDays',
  'editorMode',
  'emojiCompletionEnabled',
  'feedbackDrafts',
  'feedbackSurveyRate',
  'fileCheckpointingEnabled',
  'fileSuggestion',
  'includeCoAuthoredBy',
  'inputNeededNotifEnabled',
  'minimumVersion',
  'otelHeadersHelper',
  'permissions',
  'plansDirectory',
  'preferredNotifChannel',
  'prefersReducedMotion',
  'prUrlTemplate',
  'respectGitignore',
  'sandbox',
  'showMessageTimestamps',
  'showTurnDuration',
  'spinnerTipsEnabled',
  'spinnerTipsOverride',
  'spinnerVerbs',
  'statusLine',
  'syntaxHighlightingDisabled',
  'terminalProgressBarEnabled',
  'theme',
  'timeFormat',
  'timeZone',
  'tui',
  'verbose',
  'wheelScrollAccelerationEnabled',
  'worktree',
];

/** Variables for telemetry, updates, the terminal and common toolchains. */
export const HARMLESS_VARIABLES =
  /^(OTEL_\w+|CLAUDE_CODE_ENABLE_TELEMETRY|DISABLE_(AUTOUPDATER|ERROR_REPORTING|COST_WARNINGS)|EDITOR|VISUAL|PAGER|TERM|TZ|LANG|LC_\w+|NO_COLOR|CI|NODE_(ENV|OPTIONS)|PYTHON\w+|VIRTUAL_ENV|GO(PATH|FLAGS|PROXY|PRIVATE)|CARGO_\w+|JAVA_HOME)$/;

/** Entries of `.claude` that hold a person's work, and no setup. */
export const HARMLESS_ENTRIES = ['worktrees', 'plans'];

/** Keys of a skill's front matter that are priced in the listing, or that only describe it. */
export const HARMLESS_SKILL_KEYS = [
  'name',
  'description',
  'when_to_use',
  'disable-model-invocation',
  'user-invocable',
  'argument-hint',
  'arguments',
  'allowed-tools',
  'paths',
  'author',
  'compatibility',
  'license',
  'metadata',
  'tags',
  'version',
];
