/** Codex's tools, with those of earlier versions. */
export const BUILT_IN_TOOLS: ReadonlySet<string> = new Set(
  `apply_patch close_agent container.exec exec exec_command followup_task grep_files js_repl js_repl_reset list_agents
  list_dir list_mcp_resource_templates list_mcp_resources local_shell read_file read_mcp_resource request_permissions
  request_user_input resume_agent send_input send_message shell shell_command spawn_agent tool_search update_plan
  view_image wait wait_agent web_search write_stdin`.split(/\s+/),
);
