// Written by `graphlore init`. It passes OpenCode's events to Graphlore's hook, and adds the
// hook's answers to the conversation.
import { execFile } from "node:child_process"

const [PROGRAM, ...ARGUMENTS] = __COMMAND__
const TIMEOUT = __MILLISECONDS__

function runHook(event) {
  return new Promise((resolve) => {
    const options = { timeout: TIMEOUT, windowsHide: true }
    const child = execFile(PROGRAM, ARGUMENTS, options, (_error, output) => {
      try {
        resolve(JSON.parse(output).hookSpecificOutput)
      } catch {
        resolve({}) // it had nothing to say, or it failed, which must not stop the agent
      }
    })
    child.stdin.on("error", () => {}).end(JSON.stringify(event))
  }).catch(() => ({}))
}

const contextOf = (...answers) =>
  answers.map((answer) => answer?.additionalContext).filter(Boolean).join("\n")

export const Graphlore = async ({ client, directory }) => {
  const sessions = new Map()
  const created = new Set()
  const beforeCall = new Map() // OpenCode has no way to add context before a tool runs

  // A subagent has a session of its own, which Graphlore counts as part of the topmost one.
  async function sessionOf(id) {
    if (!sessions.has(id)) {
      const { data } = await client.session.get({ path: { id } }).catch(() => ({}))
      const top = data?.parentID ? (await sessionOf(data.parentID)).top : id
      if (!sessions.has(id)) sessions.set(id, { id, top, isSubagent: top !== id })
    }
    return sessions.get(id)
  }

  // OpenCode does not wait for its `event` handlers, so each event waits for those before it.
  function send(session, name, fields = {}) {
    const event = { hook_event_name: name, session_id: session.top, cwd: directory, ...fields }
    if (session.isSubagent) event.agent_id = session.id
    session.latest = Promise.resolve(session.latest).then(() => runHook(event))
    return session.latest
  }

  function start(session) {
    if (session.hasStarted) return
    session.hasStarted = true
    if (session.isSubagent) return send(session, "SubagentStart")
    return send(session, "SessionStart", { source: created.has(session.id) ? "startup" : "resume" })
  }

  return {
    async "chat.message"({ sessionID }, { message, parts }) {
      const session = await sessionOf(sessionID)
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => part.text).join("\n")
      const answers = [await start(session), await send(session, "UserPromptSubmit", { prompt })]
      const text = contextOf(...answers)
      // Parts are ordered by id, so this one comes last.
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}g`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },

    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      if (!__CHECKED_TOOLS__.includes(tool)) return
      const call = { tool_name: tool, tool_input: args, tool_use_id: callID }
      const answer = await send(await sessionOf(sessionID), "PreToolUse", call)
      if (answer.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason)
      if (answer.additionalContext) beforeCall.set(callID, answer)
    },

    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      if (!result) return
      const { output, content, metadata } = result // an MCP tool has `content`
      const answer = await send(await sessionOf(sessionID), "PostToolUse", {
        tool_name: tool,
        tool_input: args,
        tool_use_id: callID,
        tool_response: { output, content, exit_code: metadata?.exit },
      })
      const text = contextOf(beforeCall.get(callID), answer)
      beforeCall.delete(callID)
      if (text && typeof output === "string") result.output += `\n\n${text}`
      else if (text) content?.push({ type: "text", text })
    },

    async "experimental.text.complete"({ sessionID }, { text }) {
      const session = await sessionOf(sessionID)
      session.answer = text
    },

    // After a compaction the agent goes on with no new prompt that could carry the context.
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const text = contextOf(await sessions.get(sessionID)?.recovery)
      if (text) system.push(text)
    },

    async event({ event: { type, properties } }) {
      if (type === "session.created") created.add(properties.info.id)
      const session = sessions.get(properties?.sessionID)
      if (session && type === "session.compacted") {
        session.answer = "" // it was the summary
        session.recovery = send(session, "SessionStart", { source: "compact" })
      } else if (session && type === "session.idle") {
        const name = session.isSubagent ? "SubagentStop" : "Stop"
        send(session, name, { last_assistant_message: session.answer })
        session.answer = ""
      }
    },

    async dispose() {
      const all = [...sessions.values()]
      await Promise.all(all.map((each) => (each.isSubagent ? each.latest : send(each, "SessionEnd"))))
    },
  }
}
