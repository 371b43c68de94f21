import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"vela/builtin"
	"vela/email"
	"vela/http"
	"vela/kube"
)

notification: {
	type:        "workflow-step"
	description: "Sends a message to Slack, DingTalk or Lark, or by mail. It fails if a chat refuses the message."
	annotations: category: "External Integration"
}

template: {
	// Each chat's parameter, and the field that holds its call.
	let chats = {dingding: "ding", lark: "lark", slack: "slack"}

	// All Secrets are read first, so that waiting for one repeats no message.
	secrets: {
		for chat, _ in chats if parameter[chat] != _|_ {
			(chat): {
				let given = parameter[chat].url
				_lookUpText
			}
		}
		if parameter.email != _|_ {
			password: {
				let given = parameter.email.from.password
				_lookUpText
			}
		}
	}

	// A call's name ends in 1 if its URL or password is given in place, and in 2 if it is from a Secret.
	ding: {let chat = "dingding", _post}
	lark: {let chat = "lark", _post}
	slack: {let chat = "slack", _post}
	email0: {
		if parameter.email != _|_ {
			let mail = parameter.email
			([if mail.from.password.secretRef == _|_ {"email1"}, "email2"][0]): email.#SendEmail & {
				$params: {to: mail.to, content: mail.content}
				$params: from: {
					for field in ["address", "alias", "host", "port"] if mail.from[field] != _|_ {(field): mail.from[field]}
					password: secrets.password.text
				}
			}
		}
	}

	let refusals = [
		for chat, calls in {DingTalk: ding, Lark: lark, Slack: slack} for call in calls if call.$returns != _|_
		let reply = call.$returns
		let body = [if json.Valid(reply.body) {json.Unmarshal(reply.body)}, {}][0]

		// The chats also refuse with the status 200, and say so in the body.
		let reasons = [
			if reply.statusCode >= 400 {"status \(reply.statusCode)"},
			for field in {DingTalk: ["errcode"], Lark: ["code", "StatusCode"], Slack: []}[chat]
			if body[field] != _|_ if (body[field] & number & !=0) != _|_ {"the error code \(body[field])"},
			if chat == "Slack" if body.ok != _|_ if (body.ok & false) != _|_ {"ok: false"},
		]
		if len(reasons) > 0 {"\(chat) answered with \(reasons[0])"},
	]
	report: {
		if len(refusals) > 0 {
			// Once a Secret has been read, only a constant message is shown.
			[if parameter.ignoreErrors {builtin.#Message}, builtin.#Fail][0] & {
				$params: message: [
					for found in secrets if found.read.$returns != _|_ {"A chat answered with an error code, or a status of 400 or more"},
					strings.Join(refusals, "; "),
				][0]
			}
		}
	}

	parameter: {
		// +usage=A message for Slack
		slack?: {
			_hookURL
			// +usage=The message, as Slack's API takes it
			message: {
				// +usage=Its text, or the fallback for its blocks
				text: string
				// +usage=Its layout
				blocks?: [..._slackBlock]
				// +usage=Secondary content
				attachments?: {
					// +usage=Its layout
					blocks?: [..._slackBlock]
					// +usage=The colour of its border
					color?: string
				}
				// +usage=The message to reply to
				thread_ts?: string
				// +usage=Whether the text has markup
				mrkdwn?: *true | bool
			}
		}
		// +usage=A message for DingTalk
		dingding?: {
			_hookURL
			// +usage=The message, as DingTalk's API takes it
			message: {
				// +usage=Which of the fields beside this one holds it
				msgtype: *"text" | "link" | "markdown" | "actionCard" | "feedCard"
				text?: close({content: string})
				link?: _dingLink
				markdown?: close({title: string, text: string})
				actionCard?: close({
					title: string
					text: string
					hideAvatar: string
					btnOrientation: string
					singleTitle: string
					singleURL: string
					btns?: [...close({title: string, actionURL: string})]
				})
				feedCard?: close({links: [..._dingLink]})
				// +usage=Whom to mention
				at?: close({atMobiles?: [...string], isAtAll?: bool})
			}
		}
		// +usage=A message for Lark
		lark?: {
			_hookURL
			// +usage=The message, as Lark's API takes it
			message: {
				// +usage=Its type, such as text
				msg_type: string
				// +usage=Its content, as JSON text
				content: string
			}
		}
		// +usage=A mail
		email?: {
			// +usage=The sender, and the SMTP server
			from: {
				// +usage=The sender's address, which is also the login
				address: string
				// +usage=The name to show
				alias?: string
				// +usage=The password, as value or secretRef
				password: _textOrSecret
				// +usage=The server's name
				host: string
				// +usage=Its port
				port: *587 | int
			}
			// +usage=The recipients' addresses
			to: [...string]
			// +usage=What it says
			content: {
				// +usage=The subject
				subject: string
				// +usage=The body, in HTML
				body: string
			}
		}
		_httpTimeoutParameter

		// +usage=Succeed even if a chat refuses the message, and only report that
		ignoreErrors: *false | bool
	}
}

_post: {
	if parameter[chat] != _|_ {
		(chats[chat] + [if parameter[chat].url.secretRef == _|_ {"1"}, "2"][0]): http.#HTTPDo & {
			$params: {method: "POST", url: strings.TrimSpace(secrets[chat].text)}
			$params: request: {header: "Content-Type": "application/json", body: json.Marshal(parameter[chat].message)}
			$params: request: _httpTimeout
		}
	}
}

_hookURL: {
	// +usage=The URL of its webhook, as value or secretRef
	url: _textOrSecret
}

_dingLink: close({title?: string, text?: string, messageUrl?: string, picUrl?: string})

_slackText: {type: string, text: string, emoji?: bool, verbatim?: bool}
_slackOption: {text: _slackText, value: string, description?: _slackText, url?: string}
_slackBlock: {
	type:      string
	block_id?: string
	elements?: [...{
		type:       string
		action_id?: string
		text?:      _slackText
		value?:     string
		url?:       string
		style?:     string
		image_url?: string
		alt_text?:  string
		confirm?: {title: _slackText, text: _slackText, confirm: _slackText, deny: _slackText, style?: string}
		placeholder?: _slackText
		options?: [..._slackOption]
		option_groups?: [..._slackOption]
		max_selected_items?: int
		initial_options?: [..._slackOption]
		initial_value?: string
		initial_date?:  string
		initial_time?:  string
		multiline?:     bool
		min_length?:    int
		max_length?:    int
		dispatch_action_config?: trigger_actions_on?: [...string]
	}]
}
