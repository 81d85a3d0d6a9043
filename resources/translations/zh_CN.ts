<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" language="zh_CN">
<context>
    <name>Arclight</name>
    <message>
        <source>Load a model first, so that these can hold its context.</source>
        <translation>请先加载模型，以便在此填入其上下文长度。</translation>
    </message>
    <message>
        <source>Let requests switch models</source>
        <translation>允许请求切换模型</translation>
    </message>
    <message>
        <source>Use Ollama&apos;s port too</source>
        <translation>同时使用 Ollama 的端口</translation>
    </message>
    <message>
        <source>It is on, but has no model to answer with: choose one on the Models page.</source>
        <translation>已开启，但没有可用的模型：请在“模型”页选择一个。</translation>
    </message>
    <message>
        <source>None yet. Their prompts are never shown or logged.</source>
        <translation>暂无。请求的提示词不会被显示或记录。</translation>
    </message>
    <message>
        <source>Serve the API</source>
        <translation>提供 API 服务</translation>
    </message>
    <message>
        <source>Off. Nothing listens until you switch it on.</source>
        <translation>已关闭。开启之前不会监听任何端口。</translation>
    </message>
    <message>
        <source>programs on this PC</source>
        <translation>本机上的程序</translation>
    </message>
    <message>
        <source>the network, with the key</source>
        <translation>网络上持有密钥的程序</translation>
    </message>
    <message>
        <source>{0} answers {1}.</source>
        <translation>{0} 正在响应{1}。</translation>
    </message>
    <message>
        <source>Recent requests</source>
        <translation>最近的请求</translation>
    </message>
    <message>
        <source>Examples and agents</source>
        <translation>示例与智能体</translation>
    </message>
    <message>
        <source>Copy the {0} address</source>
        <translation>复制 {0} 地址</translation>
    </message>
    <message>
        <source>{0} base URL</source>
        <translation>{0} 基础 URL</translation>
    </message>
    <message>
        <source>Starting…</source>
        <translation>正在启动…</translation>
    </message>
    <message>
        <source>It could not start.</source>
        <translation>无法启动。</translation>
    </message>
    <message>
        <source>Lets editors, scripts and coding agents use the loaded model.</source>
        <translation>让编辑器、脚本和编程智能体使用已加载的模型。</translation>
    </message>
    <message>
        <source>Settings</source>
        <translation>设置</translation>
    </message>
    <message>
        <source>Make a key</source>
        <translation>生成密钥</translation>
    </message>
    <message>
        <source>None</source>
        <translation>无</translation>
    </message>
    <message>
        <source>Time</source>
        <translation>时间</translation>
    </message>
    <message>
        <source>Client</source>
        <translation>客户端</translation>
    </message>
    <message>
        <source>Request</source>
        <translation>请求</translation>
    </message>
    <message>
        <source>Result</source>
        <translation>结果</translation>
    </message>
    <message>
        <source>Cached</source>
        <translation>已缓存</translation>
    </message>
    <message>
        <source>Out</source>
        <translation>输出</translation>
    </message>
    <message>
        <source>Took</source>
        <translation>耗时</translation>
    </message>
    <message>
        <source>Done</source>
        <translation>完成</translation>
    </message>
    <message>
        <source>Called tools</source>
        <translation>已调用工具</translation>
    </message>
    <message>
        <source>Cut short</source>
        <translation>被截断</translation>
    </message>
    <message>
        <source>Too long</source>
        <translation>过长</translation>
    </message>
    <message>
        <source>Wrong key</source>
        <translation>密钥错误</translation>
    </message>
    <message>
        <source>The API did not start. {0}</source>
        <translation>API 未能启动。{0}</translation>
    </message>
    <message>
        <source> {0} more were left out too.</source>
        <translation> 另有 {0} 个也被略过。</translation>
    </message>
    <message>
        <source>Left out: {0}{1}</source>
        <translation>已略过：{0}{1}</translation>
    </message>
    <message>
        <source>This tool has changed since you allowed it.</source>
        <translation>此工具在你允许之后已有变动。</translation>
    </message>
    <message>
        <source>Allow once</source>
        <translation>允许一次</translation>
    </message>
    <message>
        <source>For this chat</source>
        <translation>在本对话中</translation>
    </message>
    <message>
        <source>Always</source>
        <translation>始终</translation>
    </message>
    <message>
        <source>Allowed once</source>
        <translation>已允许一次</translation>
    </message>
    <message>
        <source>Allowed for this chat</source>
        <translation>已在本对话中允许</translation>
    </message>
    <message>
        <source>Always allowed</source>
        <translation>始终允许</translation>
    </message>
    <message>
        <source>Edited</source>
        <translation>已编辑</translation>
    </message>
    <message>
        <source>Stopped</source>
        <translation>已停止</translation>
    </message>
    <message>
        <source>Running…</source>
        <translation>正在运行…</translation>
    </message>
    <message>
        <source>A call of {0}</source>
        <translation>对 {0} 的调用</translation>
    </message>
    <message>
        <source> Its server says: “{0}”</source>
        <translation> 其服务器的说明：“{0}”</translation>
    </message>
    <message>
        <source>The model wants to run {0}, of {1}.{2}</source>
        <translation>模型想要运行 {1} 的 {0}。{2}</translation>
    </message>
    <message>
        <source>Waits for you</source>
        <translation>等待你的决定</translation>
    </message>
    <message>
        <source>Arguments</source>
        <translation>参数</translation>
    </message>
    <message>
        <source>Regenerate</source>
        <translation>重新生成</translation>
    </message>
    <message>
        <source>Show all</source>
        <translation>全部显示</translation>
    </message>
    <message>
        <source>The model got only its start.</source>
        <translation>模型只收到了开头部分。</translation>
    </message>
    <message>
        <source>Continue</source>
        <translation>继续</translation>
    </message>
    <message>
        <source>Fold the call</source>
        <translation>折叠调用</translation>
    </message>
    <message>
        <source>Unfold the call</source>
        <translation>展开调用</translation>
    </message>
    <message>
        <source>Deny</source>
        <translation>拒绝</translation>
    </message>
    <message>
        <source>Default effort</source>
        <translation>默认强度</translation>
    </message>
    <message>
        <source>Low effort</source>
        <translation>低强度</translation>
    </message>
    <message>
        <source>Medium effort</source>
        <translation>中等强度</translation>
    </message>
    <message>
        <source>High effort</source>
        <translation>高强度</translation>
    </message>
    <message>
        <source>Low detail</source>
        <translation>低精细度</translation>
    </message>
    <message>
        <source>Standard detail</source>
        <translation>标准精细度</translation>
    </message>
    <message>
        <source>Full detail</source>
        <translation>完整精细度</translation>
    </message>
    <message>
        <source>Message, or drop a picture or a file</source>
        <translation>输入消息，或拖入图片或文件</translation>
    </message>
    <message>
        <source>Message</source>
        <translation>消息</translation>
    </message>
    <message>
        <source>Think</source>
        <translation>思考</translation>
    </message>
    <message>
        <source>Reasoning effort</source>
        <translation>推理强度</translation>
    </message>
    <message>
        <source>Picture detail</source>
        <translation>图片精细度</translation>
    </message>
    <message>
        <source>More detail reads small print better, and takes longer</source>
        <translation>精细度越高，小字识别越好，耗时也越长</translation>
    </message>
    <message>
        <source>About how many tokens of the model&apos;s context this chat takes</source>
        <translation>本对话大约占用的上下文词元数</translation>
    </message>
    <message>
        <source>Send</source>
        <translation>发送</translation>
    </message>
    <message>
        <source>Attach a picture or a file</source>
        <translation>添加图片或文件</translation>
    </message>
    <message>
        <source>Attach pictures or documents</source>
        <translation>添加图片或文档</translation>
    </message>
    <message>
        <source>Message, which goes to {0}</source>
        <translation>输入消息，将发送至 {0}</translation>
    </message>
    <message>
        <source>That is over {0} characters: paste a part of it.</source>
        <translation>超过 {0} 个字符：请只粘贴一部分。</translation>
    </message>
    <message>
        <source>Get a model first</source>
        <translation>请先获取模型</translation>
    </message>
    <message>
        <source>Stop</source>
        <translation>停止</translation>
    </message>
    <message>
        <source>Transcript of {0}</source>
        <translation>{0} 的转写</translation>
    </message>
    <message>
        <source>Dictation is ready: click the microphone, or hold F8.</source>
        <translation>听写已就绪：点击麦克风，或按住 F8。</translation>
    </message>
    <message>
        <source>No words were heard: check the microphone, or the file.</source>
        <translation>没有听到内容：请检查麦克风或文件。</translation>
    </message>
    <message>
        <source>Dictate</source>
        <translation>听写</translation>
    </message>
    <message>
        <source>Get it</source>
        <translation>获取</translation>
    </message>
    <message>
        <source>Cancel the dictation</source>
        <translation>取消听写</translation>
    </message>
    <message>
        <source>Fetching the speech model…</source>
        <translation>正在获取语音模型…</translation>
    </message>
    <message>
        <source>Dictation</source>
        <translation>听写</translation>
    </message>
    <message>
        <source>Transcribing {0}…</source>
        <translation>正在转写 {0}…</translation>
    </message>
    <message>
        <source>Transcribing…</source>
        <translation>正在转写…</translation>
    </message>
    <message>
        <source>End the dictation</source>
        <translation>结束听写</translation>
    </message>
    <message>
        <source>Listening…</source>
        <translation>正在聆听…</translation>
    </message>
    <message>
        <source>Opening the microphone…</source>
        <translation>正在打开麦克风…</translation>
    </message>
    <message>
        <source>Dictation needs Whisper ({0}), which then runs on this PC.</source>
        <translation>听写需要 Whisper（{0}），下载后在本机运行。</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Edit the message</source>
        <translation>编辑消息</translation>
    </message>
    <message>
        <source>Interrupted</source>
        <translation>已中断</translation>
    </message>
    <message>
        <source>Reached the reply length</source>
        <translation>已达到回复长度上限</translation>
    </message>
    <message>
        <source>The context is full</source>
        <translation>上下文已满</translation>
    </message>
    <message>
        <source>Model</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Prompt</source>
        <translation>提示词</translation>
    </message>
    <message>
        <source>Reused</source>
        <translation>复用</translation>
    </message>
    <message>
        <source>New</source>
        <translation>新增</translation>
    </message>
    <message>
        <source>Reply</source>
        <translation>回复</translation>
    </message>
    <message>
        <source>{0} of the prompt, from the cache</source>
        <translation>提示词中的 {0}来自缓存</translation>
    </message>
    <message>
        <source>After {0}</source>
        <translation>{0} 后</translation>
    </message>
    <message>
        <source>{0} accepted, {1} of {2}</source>
        <translation>接受率 {0}，{1}/{2}</translation>
    </message>
    <message>
        <source>{0}, by the GPU&apos;s {1}</source>
        <translation>{0}，按 GPU（{1}）计</translation>
    </message>
    <message>
        <source>First token</source>
        <translation>首个词元</translation>
    </message>
    <message>
        <source>Drafts</source>
        <translation>草稿</translation>
    </message>
    <message>
        <source>Energy</source>
        <translation>能耗</translation>
    </message>
    <message>
        <source>Left out</source>
        <translation>已略去</translation>
    </message>
    <message>
        <source>{0} to first</source>
        <translation>首词元 {0}</translation>
    </message>
    <message>
        <source>, read at {0} tok/s</source>
        <translation>，读取速度 {0} tok/s</translation>
    </message>
    <message>
        <source>, written at {0} tok/s</source>
        <translation>，生成速度 {0} tok/s</translation>
    </message>
    <message>
        <source>Find in this chat</source>
        <translation>在本对话中查找</translation>
    </message>
    <message>
        <source>{0} of {1}</source>
        <translation>{0} / {1}</translation>
    </message>
    <message>
        <source>No match</source>
        <translation>无匹配</translation>
    </message>
    <message>
        <source>Earlier match</source>
        <translation>上一个匹配</translation>
    </message>
    <message>
        <source>Later match</source>
        <translation>下一个匹配</translation>
    </message>
    <message>
        <source>Close the search</source>
        <translation>关闭查找</translation>
    </message>
    <message>
        <source>Pasted text</source>
        <translation>粘贴的文本</translation>
    </message>
    <message>
        <source>Pasted picture</source>
        <translation>粘贴的图片</translation>
    </message>
    <message>
        <source>Only the picture&apos;s address came with that: copy the picture itself and paste it, or save it first.</source>
        <translation>只收到了图片的地址：请复制图片本身再粘贴，或先保存图片。</translation>
    </message>
    <message>
        <source>{0} is cut short: copy it again.</source>
        <translation>{0} 不完整：请重新复制。</translation>
    </message>
    <message>
        <source>System prompt</source>
        <translation>系统提示词</translation>
    </message>
    <message>
        <source>End the temporary chat</source>
        <translation>结束临时对话</translation>
    </message>
    <message>
        <source>End the temporary chat. Nothing of it is kept.</source>
        <translation>结束临时对话，不保留任何内容。</translation>
    </message>
    <message>
        <source>Loading the model</source>
        <translation>正在加载模型</translation>
    </message>
    <message>
        <source>Choose a model</source>
        <translation>选择模型</translation>
    </message>
    <message>
        <source>Get more models…</source>
        <translation>获取更多模型…</translation>
    </message>
    <message>
        <source>Remote</source>
        <translation>远程</translation>
    </message>
    <message>
        <source>Project: {0}</source>
        <translation>项目：{0}</translation>
    </message>
    <message>
        <source>Downloading</source>
        <translation>正在下载</translation>
    </message>
    <message>
        <source>Failed</source>
        <translation>失败</translation>
    </message>
    <message>
        <source>Paused</source>
        <translation>已暂停</translation>
    </message>
    <message>
        <source>offline</source>
        <translation>离线</translation>
    </message>
    <message>
        <source>Free the GPU</source>
        <translation>释放 GPU</translation>
    </message>
    <message>
        <source>Chat settings</source>
        <translation>对话设置</translation>
    </message>
    <message>
        <source>Show or hide the graphs</source>
        <translation>显示或隐藏图表</translation>
    </message>
    <message>
        <source>Offline: connect its drive, or choose another</source>
        <translation>离线：请连接其驱动器，或另选一个</translation>
    </message>
    <message>
        <source>Unload</source>
        <translation>卸载</translation>
    </message>
    <message>
        <source>Cancel loading</source>
        <translation>取消加载</translation>
    </message>
    <message>
        <source>Loading</source>
        <translation>正在加载</translation>
    </message>
    <message>
        <source>Not loaded: your next message loads it</source>
        <translation>未加载：下一条消息会加载它</translation>
    </message>
    <message>
        <source>Pictures</source>
        <translation>图片</translation>
    </message>
    <message>
        <source>A message takes {0} pictures and {1} files: send the rest in the next.</source>
        <translation>一条消息最多 {0} 张图片和 {1} 个文件：其余请在下一条发送。</translation>
    </message>
    <message>
        <source>Stop reading the file</source>
        <translation>停止读取文件</translation>
    </message>
    <message>
        <source>Reading {0}…</source>
        <translation>正在读取 {0}…</translation>
    </message>
    <message>
        <source>Reading the file</source>
        <translation>正在读取文件</translation>
    </message>
    <message>
        <source>Save</source>
        <translation>保存</translation>
    </message>
    <message>
        <source>Edit</source>
        <translation>编辑</translation>
    </message>
    <message>
        <source>Delete from here</source>
        <translation>从此处起删除</translation>
    </message>
    <message>
        <source>Text</source>
        <translation>文本</translation>
    </message>
    <message>
        <source>Thought for {0}</source>
        <translation>思考了 {0}</translation>
    </message>
    <message>
        <source>Reasoning</source>
        <translation>推理过程</translation>
    </message>
    <message>
        <source>the summary stands for it</source>
        <translation>已由摘要代替</translation>
    </message>
    <message>
        <source>the context is full</source>
        <translation>上下文已满</translation>
    </message>
    <message>
        <source>The model no longer sees what is above: {0}</source>
        <translation>模型不再看到以上内容：{0}</translation>
    </message>
    <message>
        <source>Your message</source>
        <translation>你的消息</translation>
    </message>
    <message>
        <source>The model&apos;s reply</source>
        <translation>模型的回复</translation>
    </message>
    <message>
        <source>Previous version</source>
        <translation>上一个版本</translation>
    </message>
    <message>
        <source>Next version</source>
        <translation>下一个版本</translation>
    </message>
    <message>
        <source>Copy</source>
        <translation>复制</translation>
    </message>
    <message>
        <source>Thinking · {0} s</source>
        <translation>思考中 · {0} 秒</translation>
    </message>
    <message>
        <source>Get a reply</source>
        <translation>获取回复</translation>
    </message>
    <message>
        <source>Statistics</source>
        <translation>统计</translation>
    </message>
    <message>
        <source>Picture: {0}</source>
        <translation>图片：{0}</translation>
    </message>
    <message>
        <source>Picture</source>
        <translation>图片</translation>
    </message>
    <message>
        <source>Close</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>{0} characters</source>
        <translation>{0} 个字符</translation>
    </message>
    <message>
        <source>Text of the file</source>
        <translation>文件的文本</translation>
    </message>
    <message>
        <source>The first {0} of {1}</source>
        <translation>{1}中的前 {0} 个</translation>
    </message>
    <message>
        <source>File</source>
        <translation>文件</translation>
    </message>
    <message>
        <source>Copy the whole text</source>
        <translation>复制全文</translation>
    </message>
    <message>
        <source>Close the hint</source>
        <translation>关闭提示</translation>
    </message>
    <message>
        <source> It gets only the names of the pictures in this chat.</source>
        <translation> 它只会收到本对话中图片的名称。</translation>
    </message>
    <message>
        <source>Switch to {0}</source>
        <translation>切换到 {0}</translation>
    </message>
    <message>
        <source>Get SmolVLM, which sees ({0})</source>
        <translation>获取能看图的 SmolVLM（{0}）</translation>
    </message>
    <message>
        <source>Put before the system prompt</source>
        <translation>置于系统提示词之前</translation>
    </message>
    <message>
        <source>Put before your message</source>
        <translation>置于你的消息之前</translation>
    </message>
    <message>
        <source>Sources</source>
        <translation>来源</translation>
    </message>
    <message>
        <source>Text of the source</source>
        <translation>来源的文本</translation>
    </message>
    <message>
        <source>Open the file</source>
        <translation>打开文件</translation>
    </message>
    <message>
        <source>The files were given whole.</source>
        <translation>文件已完整提供。</translation>
    </message>
    <message>
        <source>Passages were found by search.</source>
        <translation>段落由搜索得到。</translation>
    </message>
    <message>
        <source>Copy the text</source>
        <translation>复制文本</translation>
    </message>
    <message>
        <source>Source {0}: {1}</source>
        <translation>来源 {0}：{1}</translation>
    </message>
    <message>
        <source>What the model was given</source>
        <translation>模型收到的内容</translation>
    </message>
    <message>
        <source>Exactly as it was sent</source>
        <translation>与发送时完全一致</translation>
    </message>
    <message>
        <source>Open its folder</source>
        <translation>打开所在文件夹</translation>
    </message>
    <message>
        <source>{0}, part {1}</source>
        <translation>{0}，第 {1} 部分</translation>
    </message>
    <message>
        <source>Nothing</source>
        <translation>无</translation>
    </message>
    <message>
        <source>The project had neither instructions nor any text.</source>
        <translation>该项目既没有指令也没有文本。</translation>
    </message>
    <message>
        <source>{0} cannot be opened: it may have been moved.</source>
        <translation>无法打开 {0}：可能已被移动。</translation>
    </message>
    <message>
        <source>Conversation</source>
        <translation>对话</translation>
    </message>
    <message>
        <source>Go to the end</source>
        <translation>跳到末尾</translation>
    </message>
    <message>
        <source>Read as {0}</source>
        <translation>按 {0} 读取</translation>
    </message>
    <message>
        <source>File: {0}</source>
        <translation>文件：{0}</translation>
    </message>
    <message>
        <source>Reading the picture</source>
        <translation>正在读取图片</translation>
    </message>
    <message>
        <source>Reading…</source>
        <translation>正在读取…</translation>
    </message>
    <message>
        <source>Show the text of {0}</source>
        <translation>显示 {0} 的文本</translation>
    </message>
    <message>
        <source>Remove the picture</source>
        <translation>移除图片</translation>
    </message>
    <message>
        <source>Remove the file</source>
        <translation>移除文件</translation>
    </message>
    <message>
        <source>In part</source>
        <translation>部分</translation>
    </message>
    <message>
        <source>An empty field takes the model&apos;s recommended value, or else Arclight&apos;s.</source>
        <translation>留空则使用模型的推荐值，若没有则使用 Arclight 的默认值。</translation>
    </message>
    <message>
        <source>Model&apos;s defaults</source>
        <translation>模型默认值</translation>
    </message>
    <message>
        <source>Precise</source>
        <translation>精确</translation>
    </message>
    <message>
        <source>Creative</source>
        <translation>创意</translation>
    </message>
    <message>
        <source>How the model should behave in this chat</source>
        <translation>模型在本对话中应如何表现</translation>
    </message>
    <message>
        <source>Preset</source>
        <translation>预设</translation>
    </message>
    <message>
        <source>Use a preset</source>
        <translation>使用预设</translation>
    </message>
    <message>
        <source>Delete the preset</source>
        <translation>删除预设</translation>
    </message>
    <message>
        <source>Name of a new preset</source>
        <translation>新预设的名称</translation>
    </message>
    <message>
        <source>Save as a preset named…</source>
        <translation>另存为预设，名称为…</translation>
    </message>
    <message>
        <source>Apply</source>
        <translation>应用</translation>
    </message>
    <message>
        <source>Sampling</source>
        <translation>采样</translation>
    </message>
    <message>
        <source>Explain</source>
        <translation>解释</translation>
    </message>
    <message>
        <source>Code</source>
        <translation>代码</translation>
    </message>
    <message>
        <source>Write</source>
        <translation>写作</translation>
    </message>
    <message>
        <source>Explain in a few sentences why the sky is blue.</source>
        <translation>用几句话解释天空为什么是蓝色的。</translation>
    </message>
    <message>
        <source>Write a Python function that checks whether a number is prime.</source>
        <translation>写一个判断某数是否为质数的 Python 函数。</translation>
    </message>
    <message>
        <source>Write a short poem about a lighthouse.</source>
        <translation>写一首关于灯塔的短诗。</translation>
    </message>
    <message>
        <source>Get a better model than the starter</source>
        <translation>获取比入门模型更好的模型</translation>
    </message>
    <message>
        <source>What you send goes to {0}, where this model runs.</source>
        <translation>你发送的内容将传至运行此模型的 {0}。</translation>
    </message>
    <message>
        <source>What shall we talk about?</source>
        <translation>想聊点什么？</translation>
    </message>
    <message>
        <source>A temporary chat</source>
        <translation>临时对话</translation>
    </message>
    <message>
        <source>Nothing of it is stored. It goes when you end it, or quit.</source>
        <translation>不会保存任何内容。结束对话或退出后即消失。</translation>
    </message>
    <message>
        <source>Ask about its files. Answers cite their sources.</source>
        <translation>就其中的文件提问，回答会注明来源。</translation>
    </message>
    <message>
        <source>Everything you write stays on this PC.</source>
        <translation>你写的一切都留在本机。</translation>
    </message>
    <message>
        <source>Welcome to Arclight</source>
        <translation>欢迎使用 Arclight</translation>
    </message>
    <message>
        <source>Chat with language models that run on your own PC.</source>
        <translation>与在你自己电脑上运行的语言模型对话。</translation>
    </message>
    <message>
        <source>Pick one from the menu above, and then ask away.</source>
        <translation>从上方菜单选一个，然后开始提问。</translation>
    </message>
    <message>
        <source>Both read your latest conversations, and the smaller one&apos;s choice of each next token is checked against the larger one&apos;s. Other replies wait meanwhile.</source>
        <translation>两者都会读取你最近的对话，并逐一核对较小者与较大者选出的下一个词元。其他回复在此期间等待。</translation>
    </message>
    <message>
        <source>Choose two quants of one model to measure how often they pick the same token.</source>
        <translation>选择同一模型的两个量化版本，以测量它们选出相同词元的频率。</translation>
    </message>
    <message>
        <source>Measure</source>
        <translation>测量</translation>
    </message>
    <message>
        <source>Progress of the measurement</source>
        <translation>测量进度</translation>
    </message>
    <message>
        <source>What does the smaller quant lose?</source>
        <translation>较小的量化版本损失了什么？</translation>
    </message>
    <message>
        <source>There is no conversation to measure on yet: have a chat first.</source>
        <translation>还没有可供测量的对话：请先聊一聊。</translation>
    </message>
    <message>
        <source>Mean KL divergence: {0}. {1}</source>
        <translation>平均 KL 散度：{0}。{1}</translation>
    </message>
    <message>
        <source>It takes two models to compare: get another on the Models page.</source>
        <translation>比较需要两个模型：请在“模型”页再获取一个。</translation>
    </message>
    <message>
        <source>Prompt for both</source>
        <translation>给两者的提示词</translation>
    </message>
    <message>
        <source>Ask both</source>
        <translation>同时向两者提问</translation>
    </message>
    <message>
        <source>Send to both</source>
        <translation>发送给两者</translation>
    </message>
    <message>
        <source>Remote: {0}</source>
        <translation>远程：{0}</translation>
    </message>
    <message>
        <source>First model</source>
        <translation>第一个模型</translation>
    </message>
    <message>
        <source>Second model</source>
        <translation>第二个模型</translation>
    </message>
    <message>
        <source>Stop both</source>
        <translation>全部停止</translation>
    </message>
    <message>
        <source>Compare</source>
        <translation>比较</translation>
    </message>
    <message>
        <source>Its reply will appear here.</source>
        <translation>它的回复将显示在这里。</translation>
    </message>
    <message>
        <source>Loading… {0}</source>
        <translation>正在加载… {0}</translation>
    </message>
    <message>
        <source>Writing…</source>
        <translation>正在生成…</translation>
    </message>
    <message>
        <source>Reading the prompt…</source>
        <translation>正在读取提示词…</translation>
    </message>
    <message>
        <source>No reading of energy</source>
        <translation>无能耗读数</translation>
    </message>
    <message>
        <source>Waiting for its turn…</source>
        <translation>正在排队…</translation>
    </message>
    <message>
        <source>JSON, with every branch (*.json)</source>
        <translation>JSON，含所有分支 (*.json)</translation>
    </message>
    <message>
        <source>Pinned</source>
        <translation>已置顶</translation>
    </message>
    <message>
        <source>Conversations</source>
        <translation>对话</translation>
    </message>
    <message>
        <source>More</source>
        <translation>更多</translation>
    </message>
    <message>
        <source>Rename</source>
        <translation>重命名</translation>
    </message>
    <message>
        <source>Export…</source>
        <translation>导出…</translation>
    </message>
    <message>
        <source>Delete</source>
        <translation>删除</translation>
    </message>
    <message>
        <source>Export</source>
        <translation>导出</translation>
    </message>
    <message>
        <source>Today</source>
        <translation>今天</translation>
    </message>
    <message>
        <source>Unpin</source>
        <translation>取消置顶</translation>
    </message>
    <message>
        <source>Pin</source>
        <translation>置顶</translation>
    </message>
    <message>
        <source>Move to</source>
        <translation>移动到</translation>
    </message>
    <message>
        <source>Yesterday</source>
        <translation>昨天</translation>
    </message>
    <message>
        <source>Last 7 days</source>
        <translation>最近 7 天</translation>
    </message>
    <message>
        <source>No project</source>
        <translation>无项目</translation>
    </message>
    <message>
        <source>Results</source>
        <translation>结果</translation>
    </message>
    <message>
        <source>A reply is being written</source>
        <translation>正在生成回复</translation>
    </message>
    <message>
        <source>While the API is on</source>
        <translation>API 开启时</translation>
    </message>
    <message>
        <source>Never</source>
        <translation>从不</translation>
    </message>
    <message>
        <source>Closing the window then leaves Arclight running.</source>
        <translation>关闭窗口后 Arclight 将继续运行。</translation>
    </message>
    <message>
        <source>This is Arclight {0}.</source>
        <translation>当前版本为 Arclight {0}。</translation>
    </message>
    <message>
        <source>Stay in the tray</source>
        <translation>驻留托盘</translation>
    </message>
    <message>
        <source>This desktop has no tray, so closing the window ends Arclight.</source>
        <translation>此桌面没有托盘，关闭窗口即退出 Arclight。</translation>
    </message>
    <message>
        <source>Start at login</source>
        <translation>登录时启动</translation>
    </message>
    <message>
        <source>In the tray, without the window.</source>
        <translation>只显示托盘图标，不打开窗口。</translation>
    </message>
    <message>
        <source>Notifications</source>
        <translation>通知</translation>
    </message>
    <message>
        <source>When a long reply or a download ends while you are elsewhere.</source>
        <translation>你在使用其他程序时，长回复或下载结束即通知。</translation>
    </message>
    <message>
        <source>Updates</source>
        <translation>更新</translation>
    </message>
    <message>
        <source>Check once a day</source>
        <translation>每天检查一次</translation>
    </message>
    <message>
        <source>It reads the list of releases, and sends nothing about you.</source>
        <translation>只读取版本列表，不发送任何关于你的信息。</translation>
    </message>
    <message>
        <source>Check for updates</source>
        <translation>检查更新</translation>
    </message>
    <message>
        <source>Tests each device and measures the chosen model, which is unloaded meanwhile. A first run can take minutes. The report holds none of your conversations.</source>
        <translation>测试每个设备并测量所选模型，期间模型会被卸载。首次运行可能需要几分钟。报告不含你的对话。</translation>
    </message>
    <message>
        <source>Run diagnostics</source>
        <translation>运行诊断</translation>
    </message>
    <message>
        <source>Picture device</source>
        <translation>图片设备</translation>
    </message>
    <message>
        <source>Where pictures are read. Auto takes the graphics card if it has memory to spare.</source>
        <translation>在哪里读取图片。“自动”会在显卡有空余显存时使用显卡。</translation>
    </message>
    <message>
        <source>Quick also on a card that holds only part of it</source>
        <translation>即使显卡只能容纳一部分也很快</translation>
    </message>
    <message>
        <source>Save the report</source>
        <translation>保存报告</translation>
    </message>
    <message>
        <source>Progress of the diagnostics</source>
        <translation>诊断进度</translation>
    </message>
    <message>
        <source>Report</source>
        <translation>报告</translation>
    </message>
    <message>
        <source>Check this PC</source>
        <translation>检查本机</translation>
    </message>
    <message>
        <source>Log of faults</source>
        <translation>故障日志</translation>
    </message>
    <message>
        <source>quiet mode</source>
        <translation>安静模式</translation>
    </message>
    <message>
        <source>heat</source>
        <translation>温度</translation>
    </message>
    <message>
        <source>the disk</source>
        <translation>磁盘</translation>
    </message>
    <message>
        <source>the PCIe link</source>
        <translation>PCIe 链路</translation>
    </message>
    <message>
        <source>the CPU</source>
        <translation>CPU</translation>
    </message>
    <message>
        <source>the hand-off between cards</source>
        <translation>显卡间的交接</translation>
    </message>
    <message>
        <source>VRAM bandwidth</source>
        <translation>显存带宽</translation>
    </message>
    <message>
        <source>RAM bandwidth</source>
        <translation>内存带宽</translation>
    </message>
    <message>
        <source>the conversation&apos;s length</source>
        <translation>对话长度</translation>
    </message>
    <message>
        <source>the power limit</source>
        <translation>功耗上限</translation>
    </message>
    <message>
        <source>the GPU&apos;s arithmetic</source>
        <translation>GPU 算力</translation>
    </message>
    <message>
        <source>the CPU&apos;s arithmetic</source>
        <translation>CPU 算力</translation>
    </message>
    <message>
        <source>All in VRAM</source>
        <translation>全部在显存</translation>
    </message>
    <message>
        <source>All on the GPU</source>
        <translation>全部在 GPU</translation>
    </message>
    <message>
        <source>Experts in RAM</source>
        <translation>专家在内存</translation>
    </message>
    <message>
        <source>Partly in RAM</source>
        <translation>部分在内存</translation>
    </message>
    <message>
        <source>All in RAM</source>
        <translation>全部在内存</translation>
    </message>
    <message>
        <source>Partly from disk</source>
        <translation>部分从磁盘读取</translation>
    </message>
    <message>
        <source>Does not fit</source>
        <translation>放不下</translation>
    </message>
    <message>
        <source>A request that names another model of the library has it loaded.</source>
        <translation>若请求指定了库中的另一个模型，就加载它。</translation>
    </message>
    <message>
        <source>Also listen on port 11434, where Ollama&apos;s apps look for it.</source>
        <translation>同时监听 11434 端口，Ollama 的应用会在那里查找。</translation>
    </message>
    <message>
        <source>Memory temperature</source>
        <translation>显存温度</translation>
    </message>
    <message>
        <source>Fan</source>
        <translation>风扇</translation>
    </message>
    <message>
        <source>Disk reading</source>
        <translation>磁盘读取</translation>
    </message>
    <message>
        <source>Disk writing</source>
        <translation>磁盘写入</translation>
    </message>
    <message>
        <source>Another token need not be a wrong one: it may be only another wording.</source>
        <translation>词元不同未必是错误，也可能只是另一种措辞。</translation>
    </message>
    <message>
        <source>Two models answer one prompt. Nothing is stored.</source>
        <translation>两个模型回答同一个提示词。不会保存任何内容。</translation>
    </message>
    <message>
        <source>Each has a card of its own, so they answer at once.</source>
        <translation>两者各有一张显卡，因此同时回答。</translation>
    </message>
    <message>
        <source>Both are loaded. They share the hardware, so they take turns: at once, each one&apos;s speed and energy would be false.</source>
        <translation>两者均已加载。它们共用硬件，因此轮流回答：同时运行会使速度和能耗失真。</translation>
    </message>
    <message>
        <source>They do not both fit, so they are loaded in turn.</source>
        <translation>两者无法同时放下，因此轮流加载。</translation>
    </message>
    <message>
        <source>This copy cannot check for updates: look for them where you got it.</source>
        <translation>此副本无法检查更新：请到获取它的地方查看。</translation>
    </message>
    <message>
        <source>The same tests, and a two-minute benchmark on models that Arclight makes itself, so that PCs can be compared. Nothing in the report names you, and nothing is sent.</source>
        <translation>相同的测试，外加用 Arclight 自行生成的模型进行两分钟基准测试，便于比较不同电脑。报告不含你的身份信息，也不会发送任何内容。</translation>
    </message>
    <message>
        <source>Copy the report</source>
        <translation>复制报告</translation>
    </message>
    <message>
        <source>Report to share</source>
        <translation>可分享的报告</translation>
    </message>
    <message>
        <source>Run the benchmark</source>
        <translation>运行基准测试</translation>
    </message>
    <message>
        <source>{0}. It holds none of your text.</source>
        <translation>{0}。其中不含你的任何文本。</translation>
    </message>
    <message>
        <source>Open the log</source>
        <translation>打开日志</translation>
    </message>
    <message>
        <source>Diagnostics</source>
        <translation>诊断</translation>
    </message>
    <message>
        <source>No fault has been logged.</source>
        <translation>尚未记录任何故障。</translation>
    </message>
    <message>
        <source>Saved as {0}.</source>
        <translation>已保存为 {0}。</translation>
    </message>
    <message>
        <source>It cannot be saved ({0}): choose another folder.</source>
        <translation>无法保存（{0}）：请选择其他文件夹。</translation>
    </message>
    <message>
        <source>1 token</source>
        <translation>1 个词元</translation>
    </message>
    <message>
        <source>{0} tokens</source>
        <translation>{0} 个词元</translation>
    </message>
    <message>
        <source>1 file</source>
        <translation>1 个文件</translation>
    </message>
    <message>
        <source>{0} files</source>
        <translation>{0} 个文件</translation>
    </message>
    <message>
        <source>{0} cannot be read ({1}): check its drive.</source>
        <translation>无法读取 {0}（{1}）：请检查其驱动器。</translation>
    </message>
    <message>
        <source>Small GGUF files that were trained on this model, and change it.</source>
        <translation>在此模型上训练、用于改变它的小型 GGUF 文件。</translation>
    </message>
    <message>
        <source>Add an adapter</source>
        <translation>添加适配器</translation>
    </message>
    <message>
        <source>LoRA adapters</source>
        <translation>LoRA 适配器</translation>
    </message>
    <message>
        <source>GGUF files (*.gguf)</source>
        <translation>GGUF 文件 (*.gguf)</translation>
    </message>
    <message>
        <source>Scale of {0}</source>
        <translation>{0} 的强度</translation>
    </message>
    <message>
        <source>Scale</source>
        <translation>强度</translation>
    </message>
    <message>
        <source>Looking at its files…</source>
        <translation>正在查看文件…</translation>
    </message>
    <message>
        <source>Waiting for another Arclight, which is fetching the same files</source>
        <translation>正在等待另一个下载相同文件的 Arclight</translation>
    </message>
    <message>
        <source>Checking what is here already</source>
        <translation>正在检查已有内容</translation>
    </message>
    <message>
        <source>Converting</source>
        <translation>正在转换</translation>
    </message>
    <message>
        <source> of {0}</source>
        <translation> / {0}</translation>
    </message>
    <message>
        <source>{0} s left</source>
        <translation>剩余 {0} 秒</translation>
    </message>
    <message>
        <source>{0} h {1} min left</source>
        <translation>剩余 {0} 小时 {1} 分钟</translation>
    </message>
    <message>
        <source>{0} min left</source>
        <translation>剩余 {0} 分钟</translation>
    </message>
    <message>
        <source>Progress of {0}</source>
        <translation>{0} 的进度</translation>
    </message>
    <message>
        <source>The {0} that have come so far are deleted.</source>
        <translation>已下载的 {0} 将被删除。</translation>
    </message>
    <message>
        <source>Cancel {0}?</source>
        <translation>取消 {0}？</translation>
    </message>
    <message>
        <source>Waiting for the hub, to go on by itself · {0}</source>
        <translation>正在等待模型库，将自动继续 · {0}</translation>
    </message>
    <message>
        <source>The hub limits requests. Going on in {0} s</source>
        <translation>Hub 限制了请求频率。{0} 秒后继续</translation>
    </message>
    <message>
        <source>Cancel it</source>
        <translation>确认取消</translation>
    </message>
    <message>
        <source>Try again</source>
        <translation>重试</translation>
    </message>
    <message>
        <source>Give a token</source>
        <translation>提供令牌</translation>
    </message>
    <message>
        <source>Resume</source>
        <translation>恢复</translation>
    </message>
    <message>
        <source>Pause</source>
        <translation>暂停</translation>
    </message>
    <message>
        <source>Reload with these settings</source>
        <translation>用这些设置重新加载</translation>
    </message>
    <message>
        <source>Show all settings</source>
        <translation>显示全部设置</translation>
    </message>
    <message>
        <source>Memory plan</source>
        <translation>内存规划</translation>
    </message>
    <message>
        <source>Settings for this model</source>
        <translation>此模型的设置</translation>
    </message>
    <message>
        <source>They are remembered, and go over those of the Settings page.</source>
        <translation>这些设置会被记住，并优先于“设置”页。</translation>
    </message>
    <message>
        <source>Automatic</source>
        <translation>自动</translation>
    </message>
    <message>
        <source>As in Settings</source>
        <translation>同设置页</translation>
    </message>
    <message>
        <source>{0}, {1}: tiny and quick</source>
        <translation>{0}，{1}：小巧快速</translation>
    </message>
    <message>
        <source>Get the starter model</source>
        <translation>获取入门模型</translation>
    </message>
    <message>
        <source>You have {0} models already</source>
        <translation>你已有 {0} 个模型</translation>
    </message>
    <message>
        <source>You have a model already</source>
        <translation>你已有一个模型</translation>
    </message>
    <message>
        <source>Browse all models</source>
        <translation>浏览全部模型</translation>
    </message>
    <message>
        <source>Add a GGUF file</source>
        <translation>添加 GGUF 文件</translation>
    </message>
    <message>
        <source>Try it in a minute</source>
        <translation>一分钟上手</translation>
    </message>
    <message>
        <source> and </source>
        <translation> 和 </translation>
    </message>
    <message>
        <source>From {0}</source>
        <translation>来自 {0}</translation>
    </message>
    <message>
        <source>Use them</source>
        <translation>使用它们</translation>
    </message>
    <message>
        <source>Use it</source>
        <translation>使用它</translation>
    </message>
    <message>
        <source>Looking at this PC…</source>
        <translation>正在检测本机…</translation>
    </message>
    <message>
        <source>Search for any model in GGUF format, or paste a repository&apos;s name or link. Arclight reads a model&apos;s header first, so you learn whether it runs here before you download it.</source>
        <translation>搜索任意 GGUF 格式的模型，或粘贴仓库名称或链接。Arclight 会先读取模型的文件头，让你在下载前就知道能否在本机运行。</translation>
    </message>
    <message>
        <source>{0} · {1} downloads last month · {2} likes</source>
        <translation>{0} · 上月下载 {1} 次 · {2} 个赞</translation>
    </message>
    <message>
        <source>Search the hub</source>
        <translation>搜索模型库</translation>
    </message>
    <message>
        <source>Search</source>
        <translation>搜索</translation>
    </message>
    <message>
        <source>Looking at {0}…</source>
        <translation>正在查看 {0}…</translation>
    </message>
    <message>
        <source>Licence: {0}</source>
        <translation>许可证：{0}</translation>
    </message>
    <message>
        <source>No licence stated</source>
        <translation>未注明许可证</translation>
    </message>
    <message>
        <source>with {0}</source>
        <translation>含 {0}</translation>
    </message>
    <message>
        <source>Will it fit?</source>
        <translation>装得下吗？</translation>
    </message>
    <message>
        <source>A few words, owner/name, or a link</source>
        <translation>关键词、所有者/名称或链接</translation>
    </message>
    <message>
        <source>See files</source>
        <translation>查看文件</translation>
    </message>
    <message>
        <source>converted on this PC</source>
        <translation>在本机转换</translation>
    </message>
    <message>
        <source>Checking…</source>
        <translation>正在检查…</translation>
    </message>
    <message>
        <source>Nothing in GGUF format has those words: try fewer.</source>
        <translation>没有包含这些词的 GGUF 模型：请减少关键词。</translation>
    </message>
    <message>
        <source>Back to the results</source>
        <translation>返回结果</translation>
    </message>
    <message>
        <source>That link does not lead to a model on Hugging Face.</source>
        <translation>该链接不是 Hugging Face 上的模型。</translation>
    </message>
    <message>
        <source>Searching…</source>
        <translation>正在搜索…</translation>
    </message>
    <message>
        <source>Projects and the API load it when they need it, beside the chat model.</source>
        <translation>项目和 API 会在需要时加载它，与对话模型并存。</translation>
    </message>
    <message>
        <source>Its file is not there: connect the drive that holds it.</source>
        <translation>找不到其文件：请连接存放它的驱动器。</translation>
    </message>
    <message>
        <source>After 5 minutes</source>
        <translation>5 分钟后</translation>
    </message>
    <message>
        <source>After 15 minutes</source>
        <translation>15 分钟后</translation>
    </message>
    <message>
        <source>After an hour</source>
        <translation>1 小时后</translation>
    </message>
    <message>
        <source>Oldest first</source>
        <translation>最早的在前</translation>
    </message>
    <message>
        <source>By name</source>
        <translation>按名称</translation>
    </message>
    <message>
        <source>Largest first</source>
        <translation>最大的在前</translation>
    </message>
    <message>
        <source>Smallest first</source>
        <translation>最小的在前</translation>
    </message>
    <message>
        <source>Filter the models</source>
        <translation>筛选模型</translation>
    </message>
    <message>
        <source>Order of the models</source>
        <translation>模型排序</translation>
    </message>
    <message>
        <source>Reset</source>
        <translation>重置</translation>
    </message>
    <message>
        <source>Add</source>
        <translation>添加</translation>
    </message>
    <message>
        <source>Unload when idle</source>
        <translation>空闲时卸载</translation>
    </message>
    <message>
        <source>Load</source>
        <translation>加载</translation>
    </message>
    <message>
        <source>Memory plan and settings</source>
        <translation>内存规划与设置</translation>
    </message>
    <message>
        <source>The file stays where it is.</source>
        <translation>文件保留在原处。</translation>
    </message>
    <message>
        <source>Remove {0}?</source>
        <translation>移除 {0}？</translation>
    </message>
    <message>
        <source>Remove</source>
        <translation>移除</translation>
    </message>
    <message>
        <source>Filter by name, quant or ability</source>
        <translation>按名称、量化或能力筛选</translation>
    </message>
    <message>
        <source>Storage and memory</source>
        <translation>存储与内存</translation>
    </message>
    <message>
        <source>No models yet. Download one, or drop a GGUF file or a folder on this window.</source>
        <translation>还没有模型。请下载一个，或将 GGUF 文件或文件夹拖到此窗口。</translation>
    </message>
    <message>
        <source>Found in other programs</source>
        <translation>在其他程序中找到</translation>
    </message>
    <message>
        <source>{0} that Arclight cannot use</source>
        <translation>Arclight 无法使用的 {0}</translation>
    </message>
    <message>
        <source>Why</source>
        <translation>原因</translation>
    </message>
    <message>
        <source>Folder for downloads</source>
        <translation>下载文件夹</translation>
    </message>
    <message>
        <source>Hugging Face token</source>
        <translation>Hugging Face 令牌</translation>
    </message>
    <message>
        <source>New downloads go there. The models that you have stay put.</source>
        <translation>新的下载会存到那里，已有模型保持不动。</translation>
    </message>
    <message>
        <source>its drive is absent</source>
        <translation>其驱动器未连接</translation>
    </message>
    <message>
        <source>{0} free</source>
        <translation>可用 {0}</translation>
    </message>
    <message>
        <source>Loaded</source>
        <translation>已加载</translation>
    </message>
    <message>
        <source>Loading…</source>
        <translation>正在加载…</translation>
    </message>
    <message>
        <source>Offline</source>
        <translation>离线</translation>
    </message>
    <message>
        <source>This deletes its files ({0}), apart from any that another model needs.</source>
        <translation>这将删除其文件（{0}），其他模型需要的除外。</translation>
    </message>
    <message>
        <source>If its drive is absent, its files stay there, and Arclight forgets them.</source>
        <translation>若其驱动器未连接，文件会留在那里，Arclight 不再记录它们。</translation>
    </message>
    <message>
        <source>See the catalogue</source>
        <translation>查看目录</translation>
    </message>
    <message>
        <source>Add all</source>
        <translation>全部添加</translation>
    </message>
    <message>
        <source>Change…</source>
        <translation>更改…</translation>
    </message>
    <message>
        <source>Frees the memory. Your next message loads the model again.</source>
        <translation>释放内存。下一条消息会重新加载模型。</translation>
    </message>
    <message>
        <source>For gated and private models.</source>
        <translation>用于受限和私有模型。</translation>
    </message>
    <message>
        <source>Set…</source>
        <translation>设置…</translation>
    </message>
    <message>
        <source>For search</source>
        <translation>用于搜索</translation>
    </message>
    <message>
        <source>No model has those words.</source>
        <translation>没有包含这些词的模型。</translation>
    </message>
    <message>
        <source>Thinks</source>
        <translation>思考</translation>
    </message>
    <message>
        <source>Tools</source>
        <translation>工具</translation>
    </message>
    <message>
        <source>Embedding</source>
        <translation>嵌入</translation>
    </message>
    <message>
        <source>Reranker</source>
        <translation>重排序模型</translation>
    </message>
    <message>
        <source>Download</source>
        <translation>下载</translation>
    </message>
    <message>
        <source>This model does not fit on this PC.</source>
        <translation>本机装不下此模型。</translation>
    </message>
    <message>
        <source>Add models</source>
        <translation>添加模型</translation>
    </message>
    <message>
        <source>GGUF models (*.gguf)</source>
        <translation>GGUF 模型 (*.gguf)</translation>
    </message>
    <message>
        <source>Not now</source>
        <translation>暂不</translation>
    </message>
    <message>
        <source>Download anyway</source>
        <translation>仍然下载</translation>
    </message>
    <message>
        <source>Add the models in a folder</source>
        <translation>添加文件夹中的模型</translation>
    </message>
    <message>
        <source>est. {0} tok/s</source>
        <translation>约 {0} tok/s</translation>
    </message>
    <message>
        <source>Queued</source>
        <translation>排队中</translation>
    </message>
    <message>
        <source>Cannot run</source>
        <translation>无法运行</translation>
    </message>
    <message>
        <source>Installed</source>
        <translation>已安装</translation>
    </message>
    <message>
        <source>In use</source>
        <translation>使用中</translation>
    </message>
    <message>
        <source>Weights</source>
        <translation>权重</translation>
    </message>
    <message>
        <source>Experts</source>
        <translation>专家</translation>
    </message>
    <message>
        <source>Mirror</source>
        <translation>镜像</translation>
    </message>
    <message>
        <source>Draft head</source>
        <translation>草稿头</translation>
    </message>
    <message>
        <source>Context</source>
        <translation>上下文</translation>
    </message>
    <message>
        <source>Buffers</source>
        <translation>缓冲区</translation>
    </message>
    <message>
        <source>Context of {0}</source>
        <translation>上下文 {0}</translation>
    </message>
    <message>
        <source> of {0} available</source>
        <translation>，共 {0} 可用</translation>
    </message>
    <message>
        <source>The speed is estimated from the bytes that a token reads, without drafts.</source>
        <translation>速度根据每个词元读取的字节数估算，不含草稿。</translation>
    </message>
    <message>
        <source>Working it out…</source>
        <translation>正在计算…</translation>
    </message>
    <message>
        <source>Use the models of a bigger machine: another Arclight, llama.cpp&apos;s server or vLLM. A conversation goes to a server only while one of its models is the chosen one.</source>
        <translation>使用更强机器上的模型：另一个 Arclight、llama.cpp 服务器或 vLLM。只有选中某服务器的模型时，对话才会发往该服务器。</translation>
    </message>
    <message>
        <source>Server&apos;s address</source>
        <translation>服务器地址</translation>
    </message>
    <message>
        <source>Server&apos;s key</source>
        <translation>服务器密钥</translation>
    </message>
    <message>
        <source>Add the server</source>
        <translation>添加服务器</translation>
    </message>
    <message>
        <source>Use</source>
        <translation>使用</translation>
    </message>
    <message>
        <source>Key, if it has one</source>
        <translation>密钥（如有）</translation>
    </message>
    <message>
        <source>Connecting…</source>
        <translation>正在连接…</translation>
    </message>
    <message>
        <source>Refresh</source>
        <translation>刷新</translation>
    </message>
    <message>
        <source>Remove the server</source>
        <translation>移除服务器</translation>
    </message>
    <message>
        <source>Not encrypted</source>
        <translation>未加密</translation>
    </message>
    <message>
        <source>Chosen</source>
        <translation>已选用</translation>
    </message>
    <message>
        <source>Download {0}</source>
        <translation>下载 {0}</translation>
    </message>
    <message>
        <source>{0} Licence: {1}.</source>
        <translation>{0} 许可证：{1}。</translation>
    </message>
    <message>
        <source>Recommended</source>
        <translation>推荐</translation>
    </message>
    <message>
        <source>Too little disk space</source>
        <translation>磁盘空间不足</translation>
    </message>
    <message>
        <source>Best for this PC</source>
        <translation>最适合本机</translation>
    </message>
    <message>
        <source>Gated and private models need one. Accept the model&apos;s terms on its page at Hugging Face, and make a token with read access under Settings, Access Tokens. It is kept on this PC and sent to the hub alone. An empty field forgets it.</source>
        <translation>受限和私有模型需要令牌。请在 Hugging Face 的模型页面接受条款，并在 Settings 的 Access Tokens 中创建只读令牌。令牌保存在本机，只发送给模型库。留空即可清除。</translation>
    </message>
    <message>
        <source>Access token</source>
        <translation>访问令牌</translation>
    </message>
    <message>
        <source>Token</source>
        <translation>令牌</translation>
    </message>
    <message>
        <source>Your Hugging Face token</source>
        <translation>你的 Hugging Face 令牌</translation>
    </message>
    <message>
        <source>{0} It has started again, with your conversation as it was.</source>
        <translation>{0} 已重新启动，对话保持原样。</translation>
    </message>
    <message>
        <source>There is no display to open the window on: start Arclight from a desktop, or use `arclight chat`.</source>
        <translation>没有可显示窗口的屏幕：请从桌面启动 Arclight，或使用 `arclight chat`。</translation>
    </message>
    <message>
        <source>Arclight is already starting or closing: try again in a moment.</source>
        <translation>Arclight 正在启动或关闭：请稍后再试。</translation>
    </message>
    <message>
        <source>{0} cannot be made ({1}): set ARCLIGHT_HOME to another folder.</source>
        <translation>无法创建 {0}（{1}）：请将 ARCLIGHT_HOME 设为其他文件夹。</translation>
    </message>
    <message>
        <source>The model has to load again for the changed options to apply.</source>
        <translation>需要重新加载模型，更改的选项才会生效。</translation>
    </message>
    <message>
        <source>Added 1 model.</source>
        <translation>已添加 1 个模型。</translation>
    </message>
    <message>
        <source>Added {0} models.</source>
        <translation>已添加 {0} 个模型。</translation>
    </message>
    <message>
        <source>1 was in the library already.</source>
        <translation>1 个已在库中。</translation>
    </message>
    <message>
        <source>{0} were in the library already.</source>
        <translation>{0} 个已在库中。</translation>
    </message>
    <message>
        <source>{0} did not load. {1}</source>
        <translation>{0} 未能加载。{1}</translation>
    </message>
    <message>
        <source>Use safe settings</source>
        <translation>使用安全设置</translation>
    </message>
    <message>
        <source>Reload the model now</source>
        <translation>立即重新加载模型</translation>
    </message>
    <message>
        <source>Previous model</source>
        <translation>上一个模型</translation>
    </message>
    <message>
        <source>{0} is ready for search.</source>
        <translation>{0} 已可用于搜索。</translation>
    </message>
    <message>
        <source>{0} is ready.</source>
        <translation>{0} 已就绪。</translation>
    </message>
    <message>
        <source>On this PC</source>
        <translation>本机</translation>
    </message>
    <message>
        <source>Catalogue</source>
        <translation>目录</translation>
    </message>
    <message>
        <source>Servers</source>
        <translation>服务器</translation>
    </message>
    <message>
        <source>Add a file</source>
        <translation>添加文件</translation>
    </message>
    <message>
        <source>Add a folder</source>
        <translation>添加文件夹</translation>
    </message>
    <message>
        <source>Models</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Requests</source>
        <translation>请求</translation>
    </message>
    <message>
        <source>Context (KV) in use</source>
        <translation>已用上下文（KV）</translation>
    </message>
    <message>
        <source>Prefix cache hits</source>
        <translation>前缀缓存命中</translation>
    </message>
    <message>
        <source>{0} · {1} to first</source>
        <translation>{0} · 首词元 {1}</translation>
    </message>
    <message>
        <source>{0} in all, {1}</source>
        <translation>共 {0}，{1}</translation>
    </message>
    <message>
        <source>Writing</source>
        <translation>生成</translation>
    </message>
    <message>
        <source>Reading the prompt</source>
        <translation>读取提示词</translation>
    </message>
    <message>
        <source>Drafts accepted</source>
        <translation>草稿接受率</translation>
    </message>
    <message>
        <source>Bandwidth reached</source>
        <translation>带宽利用率</translation>
    </message>
    <message>
        <source>{0} of {1} {2}</source>
        <translation>{0} / {1} {2}</translation>
    </message>
    <message>
        <source>{0} running</source>
        <translation>{0} 个运行中</translation>
    </message>
    <message>
        <source>{0} waiting</source>
        <translation>{0} 个等待中</translation>
    </message>
    <message>
        <source>blocks</source>
        <translation>块</translation>
    </message>
    <message>
        <source>tokens</source>
        <translation>词元</translation>
    </message>
    <message>
        <source>no prompt has been read</source>
        <translation>尚未读取提示词</translation>
    </message>
    <message>
        <source>now</source>
        <translation>当前</translation>
    </message>
    <message>
        <source>none were made</source>
        <translation>未生成草稿</translation>
    </message>
    <message>
        <source>Phase</source>
        <translation>阶段</translation>
    </message>
    <message>
        <source>Stages</source>
        <translation>环节</translation>
    </message>
    <message>
        <source>Colours of the layers</source>
        <translation>各层的颜色</translation>
    </message>
    <message>
        <source>Layers by stage</source>
        <translation>各层各环节</translation>
    </message>
    <message>
        <source>Order</source>
        <translation>顺序</translation>
    </message>
    <message>
        <source>Share of the memory&apos;s bandwidth</source>
        <translation>内存带宽占比</translation>
    </message>
    <message>
        <source>Limited by {0}</source>
        <translation>瓶颈：{0}</translation>
    </message>
    <message>
        <source>Send a message</source>
        <translation>请发送一条消息</translation>
    </message>
    <message>
        <source>Load a model and send a message</source>
        <translation>请加载模型并发送一条消息</translation>
    </message>
    <message>
        <source>{0}: this page then says what limits the speed, and what would help most.</source>
        <translation>{0}：本页随后会指出速度的瓶颈以及最有效的办法。</translation>
    </message>
    <message>
        <source>{0} for {1}</source>
        <translation>{1}用时 {0}</translation>
    </message>
    <message>
        <source>Homes of the experts</source>
        <translation>专家所在位置</translation>
    </message>
    <message>
        <source>Most used first</source>
        <translation>最常用的在前</translation>
    </message>
    <message>
        <source>By number</source>
        <translation>按编号</translation>
    </message>
    <message>
        <source> · {0} hit rate</source>
        <translation> · 命中率 {0}</translation>
    </message>
    <message>
        <source>Experts{0}</source>
        <translation>专家{0}</translation>
    </message>
    <message>
        <source>Measuring…</source>
        <translation>正在测量…</translation>
    </message>
    <message>
        <source>Nothing has run yet</source>
        <translation>尚未运行任何内容</translation>
    </message>
    <message>
        <source>no model is in memory</source>
        <translation>内存中没有模型</translation>
    </message>
    <message>
        <source>: the cards work side by side</source>
        <translation>：多张显卡并行工作</translation>
    </message>
    <message>
        <source>The stages come to {0} of the {1} that the host measured{2}.</source>
        <translation>各环节合计为主机所测 {1} 的 {0}{2}。</translation>
    </message>
    <message>
        <source>Appears with a reply</source>
        <translation>有回复后显示</translation>
    </message>
    <message>
        <source>Processor, RAM and disks</source>
        <translation>处理器、内存与磁盘</translation>
    </message>
    <message>
        <source>Readings</source>
        <translation>读数</translation>
    </message>
    <message>
        <source>on disk</source>
        <translation>在磁盘上</translation>
    </message>
    <message>
        <source>Layer {0}, expert {1}</source>
        <translation>第 {0} 层，专家 {1}</translation>
    </message>
    <message>
        <source>{0}: {1}, picked by {2} of recent tokens</source>
        <translation>{0}：{1}，最近有 {2} 的词元选中它</translation>
    </message>
    <message>
        <source>fainter: used less often</source>
        <translation>颜色越浅，使用越少</translation>
    </message>
    <message>
        <source>Where each expert lives, and how often it is picked</source>
        <translation>每个专家的位置及被选中的频率</translation>
    </message>
    <message>
        <source>most used</source>
        <translation>最常用</translation>
    </message>
    <message>
        <source>least used</source>
        <translation>最少用</translation>
    </message>
    <message>
        <source>Layer {0}, {1}: {2}</source>
        <translation>第 {0} 层，{1}：{2}</translation>
    </message>
    <message>
        <source>Time of each stage in each layer</source>
        <translation>每层各环节的耗时</translation>
    </message>
    <message>
        <source>Quick</source>
        <translation>快</translation>
    </message>
    <message>
        <source>Slow</source>
        <translation>慢</translation>
    </message>
    <message>
        <source>Waiting</source>
        <translation>等待</translation>
    </message>
    <message>
        <source>Speed</source>
        <translation>速度</translation>
    </message>
    <message>
        <source>Disk</source>
        <translation>磁盘</translation>
    </message>
    <message>
        <source>Power</source>
        <translation>功率</translation>
    </message>
    <message>
        <source>Temperature</source>
        <translation>温度</translation>
    </message>
    <message>
        <source>Activity</source>
        <translation>活跃度</translation>
    </message>
    <message>
        <source>Context (KV)</source>
        <translation>上下文（KV）</translation>
    </message>
    <message>
        <source>Pinned experts</source>
        <translation>锁页专家</translation>
    </message>
    <message>
        <source>Everything else</source>
        <translation>其他</translation>
    </message>
    <message>
        <source>Expert cache</source>
        <translation>专家缓存</translation>
    </message>
    <message>
        <source>Other programs</source>
        <translation>其他程序</translation>
    </message>
    <message>
        <source>Memory by use</source>
        <translation>内存用途</translation>
    </message>
    <message>
        <source> planned</source>
        <translation>（规划值）</translation>
    </message>
    <message>
        <source>Last minute</source>
        <translation>最近 1 分钟</translation>
    </message>
    <message>
        <source>Last 5 minutes</source>
        <translation>最近 5 分钟</translation>
    </message>
    <message>
        <source>Last 15 minutes</source>
        <translation>最近 15 分钟</translation>
    </message>
    <message>
        <source>Last hour</source>
        <translation>最近 1 小时</translation>
    </message>
    <message>
        <source>Readings as CSV</source>
        <translation>读数（CSV）</translation>
    </message>
    <message>
        <source>Layer timings as CSV</source>
        <translation>各层耗时（CSV）</translation>
    </message>
    <message>
        <source>Trace for Perfetto</source>
        <translation>Perfetto 跟踪文件</translation>
    </message>
    <message>
        <source>Only the speeds of {0} are known: an Arclight would tell of its hardware too.</source>
        <translation>只能得知 {0} 的速度：若是 Arclight，还会报告其硬件。</translation>
    </message>
    <message>
        <source>These are the readings of {0}, not of this PC.</source>
        <translation>这些是 {0} 的读数，而非本机的。</translation>
    </message>
    <message>
        <source>Time shown</source>
        <translation>显示时段</translation>
    </message>
    <message>
        <source>Colours of the timeline</source>
        <translation>时间线的颜色</translation>
    </message>
    <message>
        <source>Open diagnostics</source>
        <translation>打开诊断</translation>
    </message>
    <message>
        <source>Monitor</source>
        <translation>监视器</translation>
    </message>
    <message>
        <source>The model that Arclight is built for: 125 billion parameters, of which few work on each token, so that it is quick also when most of it lies outside the graphics card.</source>
        <translation>Arclight 专为此模型打造：1250 亿参数，每个词元只用到其中少数，因此即使大部分在显卡之外也很快。</translation>
    </message>
    <message>
        <source>A strong model that uses all of its 27 billion parameters for each token, and so wants a card that holds it whole.</source>
        <translation>强大的模型，每个词元都用到全部 270 亿参数，因此需要能完整容纳它的显卡。</translation>
    </message>
    <message>
        <source>Good writers in many languages, in a size for every card.</source>
        <translation>擅长多种语言的写作，每种显卡都有合适的大小。</translation>
    </message>
    <message>
        <source>Made for long tasks with tools. A long conversation takes little of its memory.</source>
        <translation>为使用工具的长任务而设计。长对话只占很少的内存。</translation>
    </message>
    <message>
        <source>A fast all-rounder for PCs with 32 GB of RAM. Of its 35 billion parameters, three billion work on each token.</source>
        <translation>适合 32 GB 内存电脑的快速全能模型。350 亿参数中，每个词元用到 30 亿。</translation>
    </message>
    <message>
        <source>For programming and agents. Of its 30 billion parameters, three billion work on each token.</source>
        <translation>适合编程和智能体。在它的 300 亿参数中，每个词元用到 30 亿。</translation>
    </message>
    <message>
        <source>A quick reasoner, good at mathematics and with tools. You choose how hard it thinks.</source>
        <translation>推理快，擅长数学和使用工具。思考的深度由你选择。</translation>
    </message>
    <message>
        <source>Capable everyday models that fit whole on a card with 6 to 8 GB.</source>
        <translation>实用的日常模型，可完整放入 6 至 8 GB 的显卡。</translation>
    </message>
    <message>
        <source>It answers at once, without thinking first, and is at home in Europe&apos;s languages.</source>
        <translation>不先思考，立即回答，精通欧洲各国语言。</translation>
    </message>
    <message>
        <source>Small models for text, for a laptop or a PC with no graphics card.</source>
        <translation>小型文本模型，适合笔记本或没有显卡的电脑。</translation>
    </message>
    <message>
        <source>The starter: a quick way to see the app work, and too small to trust.</source>
        <translation>入门模型：可快速看到应用运行，但太小，不可轻信。</translation>
    </message>
    <message>
        <source>A tiny model that describes pictures and reads large print, and chats poorly.</source>
        <translation>极小的模型，能描述图片、识别大字，但不擅长聊天。</translation>
    </message>
    <message>
        <source>The best answers</source>
        <translation>回答最好</translation>
    </message>
    <message>
        <source>Nearly as good, and smaller</source>
        <translation>几乎一样好，但更小</translation>
    </message>
    <message>
        <source>A balance of quality and memory</source>
        <translation>兼顾质量与内存</translation>
    </message>
    <message>
        <source>The smallest with all its experts</source>
        <translation>保留全部专家的最小版本</translation>
    </message>
    <message>
        <source>Half of the experts, for programming</source>
        <translation>一半的专家，用于编程</translation>
    </message>
    <message>
        <source>For a card with 20 GB or more</source>
        <translation>适合 20 GB 及以上的显卡</translation>
    </message>
    <message>
        <source>The best of them, for a card with 24 GB or more</source>
        <translation>其中最好的，适合 24 GB 及以上的显卡</translation>
    </message>
    <message>
        <source>For a card with 12 GB</source>
        <translation>适合 12 GB 的显卡</translation>
    </message>
    <message>
        <source>For a card with 6 to 8 GB</source>
        <translation>适合 6 到 8 GB 的显卡</translation>
    </message>
    <message>
        <source>As good as the original</source>
        <translation>与原版一样好</translation>
    </message>
    <message>
        <source>Very close to the original</source>
        <translation>非常接近原版</translation>
    </message>
    <message>
        <source>The quickest, at a small loss</source>
        <translation>最快，略有损失</translation>
    </message>
    <message>
        <source>The original weights, for a card with 16 GB</source>
        <translation>原始权重，适合 16 GB 的显卡</translation>
    </message>
    <message>
        <source>The better of the two</source>
        <translation>两者中较好的</translation>
    </message>
    <message>
        <source>Twice as quick, and good for its size</source>
        <translation>快一倍，以其大小而言很不错</translation>
    </message>
    <message>
        <source>For a card with 12 to 16 GB</source>
        <translation>适合 12 到 16 GB 的显卡</translation>
    </message>
    <message>
        <source>Handles most simple tasks</source>
        <translation>能处理大多数简单任务</translation>
    </message>
    <message>
        <source>For short questions and summaries</source>
        <translation>适合简短提问和摘要</translation>
    </message>
    <message>
        <source>Runs on nearly anything</source>
        <translation>几乎任何设备都能运行</translation>
    </message>
    <message>
        <source>Converted on this PC</source>
        <translation>在本机转换</translation>
    </message>
    <message>
        <source>Timeline</source>
        <translation>时间线</translation>
    </message>
    <message>
        <source>No model is loaded</source>
        <translation>未加载模型</translation>
    </message>
    <message>
        <source>Free the RAM</source>
        <translation>释放内存</translation>
    </message>
    <message>
        <source>Saved {0}.</source>
        <translation>已保存 {0}。</translation>
    </message>
    <message>
        <source>The model rests between its steps, to keep the GPU under a ceiling.</source>
        <translation>模型在各步之间稍作休息，使 GPU 保持在上限以内。</translation>
    </message>
    <message>
        <source>Quiet mode</source>
        <translation>安静模式</translation>
    </message>
    <message>
        <source>It has no effect now: the model is on no card that gives such a reading.</source>
        <translation>目前不起作用：模型所在设备不提供该读数。</translation>
    </message>
    <message>
        <source>The ceiling cannot be kept, even at the slowest pace: raise it.</source>
        <translation>即使以最慢的节奏也无法满足上限：请调高。</translation>
    </message>
    <message>
        <source>To keep under the ceiling, the model works for {0} of the time.</source>
        <translation>为保持在上限以内，模型只在 {0} 的时间里工作。</translation>
    </message>
    <message>
        <source>Apply and measure</source>
        <translation>应用并测量</translation>
    </message>
    <message>
        <source>Find a smaller one</source>
        <translation>找一个更小的</translation>
    </message>
    <message>
        <source>Start one and measure</source>
        <translation>新建并测量</translation>
    </message>
    <message>
        <source>Try quiet mode</source>
        <translation>试试安静模式</translation>
    </message>
    <message>
        <source>Switch it off and measure</source>
        <translation>关闭并测量</translation>
    </message>
    <message>
        <source>Done: measure again</source>
        <translation>已完成：重新测量</translation>
    </message>
    <message>
        <source>Measuring the speed as it is…</source>
        <translation>正在测量当前速度…</translation>
    </message>
    <message>
        <source>Making the change, and measuring again…</source>
        <translation>正在更改并重新测量…</translation>
    </message>
    <message>
        <source>Undo</source>
        <translation>撤销</translation>
    </message>
    <message>
        <source>What would help most</source>
        <translation>最有效的办法</translation>
    </message>
    <message>
        <source>Before and after</source>
        <translation>前后对比</translation>
    </message>
    <message>
        <source>Keep</source>
        <translation>保留</translation>
    </message>
    <message>
        <source>Try {0}</source>
        <translation>试试 {0}</translation>
    </message>
    <message>
        <source>Forecast: about {0} faster.</source>
        <translation>预计：约快 {0}。</translation>
    </message>
    <message>
        <source>One reply each, so a few percent can be chance.</source>
        <translation>前后各测一次回复，几个百分点可能只是偶然。</translation>
    </message>
    <message>
        <source>Forecast: at most {0} faster.</source>
        <translation>预计：最多快 {0}。</translation>
    </message>
    <message>
        <source>The gain cannot be forecast, only measured.</source>
        <translation>收益无法预测，只能实测。</translation>
    </message>
    <message>
        <source>Stage</source>
        <translation>环节</translation>
    </message>
    <message>
        <source>Share</source>
        <translation>占比</translation>
    </message>
    <message>
        <source>Time of each stage</source>
        <translation>各环节的耗时</translation>
    </message>
    <message>
        <source>reading</source>
        <translation>读取中</translation>
    </message>
    <message>
        <source>{0} picks the same token as {1} at {2} of {3} places in your conversations.</source>
        <translation>在你对话的 {3} 个位置中，{0} 有 {2} 与 {1} 选出相同的词元。</translation>
    </message>
    <message>
        <source>Forecast: at most {0} faster, with a model of half the size.</source>
        <translation>预计：换用一半大小的模型，最多快 {0}。</translation>
    </message>
    <message>
        <source>Forecast: about {0} faster where a reply copies text, and less elsewhere.</source>
        <translation>预计：回复照抄文本时约快 {0}，其他情况较少。</translation>
    </message>
    <message>
        <source>last reply</source>
        <translation>上次回复</translation>
    </message>
    <message>
        <source>Rates</source>
        <translation>比率</translation>
    </message>
    <message>
        <source>{0} a step</source>
        <translation>每步 {0}</translation>
    </message>
    <message>
        <source>Expert hit rate</source>
        <translation>专家命中率</translation>
    </message>
    <message>
        <source>Looks up the numbers that stand for each token.</source>
        <translation>查找代表每个词元的数值。</translation>
    </message>
    <message>
        <source>Rescales a token&apos;s numbers between the parts of a layer.</source>
        <translation>在一层的各部分之间缩放词元的数值。</translation>
    </message>
    <message>
        <source>Works out each token&apos;s query, key and value, which attention compares.</source>
        <translation>计算每个词元的查询、键和值，供注意力比较。</translation>
    </message>
    <message>
        <source>Looks back over the conversation. It takes longer as that grows.</source>
        <translation>回看对话内容，对话越长耗时越久。</translation>
    </message>
    <message>
        <source>Picks the earlier tokens that attention looks at.</source>
        <translation>挑选注意力要查看的先前词元。</translation>
    </message>
    <message>
        <source>Updates a running summary of the conversation, in place of looking back.</source>
        <translation>更新对话的滚动摘要，而不是回看。</translation>
    </message>
    <message>
        <source>Turns what attention has found back into the token&apos;s numbers.</source>
        <translation>把注意力的结果转换回词元的数值。</translation>
    </message>
    <message>
        <source>The layer&apos;s large network, which holds most of what the model knows.</source>
        <translation>该层的大型网络，承载模型的大部分知识。</translation>
    </message>
    <message>
        <source>Chooses which experts each token goes to.</source>
        <translation>决定每个词元交给哪些专家。</translation>
    </message>
    <message>
        <source>The few small networks, of many, that were chosen for each token.</source>
        <translation>从众多小网络中为每个词元选出的少数几个。</translation>
    </message>
    <message>
        <source>The network that every token goes through, beside its chosen experts.</source>
        <translation>除所选专家外，每个词元都会经过的网络。</translation>
    </message>
    <message>
        <source>Looks up what the model has stored about short runs of tokens.</source>
        <translation>查找模型为短词元序列存储的信息。</translation>
    </message>
    <message>
        <source>Mixes the parallel copies of a token&apos;s numbers that this model keeps.</source>
        <translation>混合此模型为词元保留的多份并行数值。</translation>
    </message>
    <message>
        <source>Scores every token that could come next.</source>
        <translation>为每个可能的下一个词元打分。</translation>
    </message>
    <message>
        <source>Brings parts of the conversation from RAM to the card.</source>
        <translation>把对话的一部分从内存搬到显卡。</translation>
    </message>
    <message>
        <source>Guesses the next few tokens, which the model then checks at once.</source>
        <translation>猜测接下来的几个词元，再由模型一次性验证。</translation>
    </message>
    <message>
        <source>Copies the tokens to the device, and their scores back.</source>
        <translation>把词元复制到设备，再把得分传回。</translation>
    </message>
    <message>
        <source>Picks the next token from the scores.</source>
        <translation>根据得分选出下一个词元。</translation>
    </message>
    <message>
        <source>The cost of taking these timings.</source>
        <translation>计时本身的开销。</translation>
    </message>
    <message>
        <source>The card waits for experts to arrive over PCIe.</source>
        <translation>显卡等待专家经 PCIe 传来。</translation>
    </message>
    <message>
        <source>The card waits for the processor to compute experts that are not in VRAM.</source>
        <translation>显卡等待处理器计算不在显存中的专家。</translation>
    </message>
    <message>
        <source>The model waits for weights that are read from its file.</source>
        <translation>模型等待从文件读取的权重。</translation>
    </message>
    <message>
        <source>One card waits for the other&apos;s layers.</source>
        <translation>一张显卡等待另一张的各层。</translation>
    </message>
    <message>
        <source>How fast the reply is written. A token is about three quarters of a word.</source>
        <translation>生成回复的速度。一个词元约为四分之三个英文单词。</translation>
    </message>
    <message>
        <source>How fast the model reads what it has not seen yet, before it answers.</source>
        <translation>模型在回答前读取新内容的速度。</translation>
    </message>
    <message>
        <source>What the cards draw for each token. 3,600 joules are one watt-hour.</source>
        <translation>显卡生成每个词元的能耗。3600 焦耳等于 1 瓦时。</translation>
    </message>
    <message>
        <source>How many quick guesses at the next tokens were right. Each saves a step.</source>
        <translation>对后续词元的快速猜测中有多少正确，每猜中一个省一步。</translation>
    </message>
    <message>
        <source>The replies that are being worked on at once, and what waits for its turn, from the chat and the API together.</source>
        <translation>来自对话和 API 的正在处理及排队的回复。</translation>
    </message>
    <message>
        <source>How much of the room for conversations the running replies hold.</source>
        <translation>运行中的回复占用了多少对话空间。</translation>
    </message>
    <message>
        <source>How much of the prompts since the model was loaded did not have to be read again, since an earlier one began alike.</source>
        <translation>自加载以来，因开头与先前相同而无需重读的提示词比例。</translation>
    </message>
    <message>
        <source>How near writing comes to the speed at which memory can be read.</source>
        <translation>生成速度与内存读取极限的接近程度。</translation>
    </message>
    <message>
        <source>Speed and readings over time. Point at it for the values at a moment.</source>
        <translation>速度和读数随时间的变化。指向某处可查看当时的数值。</translation>
    </message>
    <message>
        <source>Each token passes through every layer, and in a layer through each stage.</source>
        <translation>每个词元都经过每一层，以及层内的每个环节。</translation>
    </message>
    <message>
        <source>Where the time of one step goes, over all layers.</source>
        <translation>一步的时间在所有层中的去向。</translation>
    </message>
    <message>
        <source>This model uses a few of its many experts for each token. The hit rate is the share of those that were already on the fastest device.</source>
        <translation>此模型为每个词元只用众多专家中的几个。命中率是其中已在最快设备上的比例。</translation>
    </message>
    <message>
        <source>The share of the experts in use that were already on the fastest device.</source>
        <translation>所用专家中已在最快设备上的比例。</translation>
    </message>
    <message>
        <source>VRAM traffic</source>
        <translation>显存流量</translation>
    </message>
    <message>
        <source>Clock</source>
        <translation>频率</translation>
    </message>
    <message>
        <source>Memory clock</source>
        <translation>显存频率</translation>
    </message>
    <message>
        <source>Throttling</source>
        <translation>降频</translation>
    </message>
    <message>
        <source>PCIe link</source>
        <translation>PCIe 链路</translation>
    </message>
    <message>
        <source>Resizable BAR</source>
        <translation>Resizable BAR</translation>
    </message>
    <message>
        <source>Swap</source>
        <translation>交换空间</translation>
    </message>
    <message>
        <source>layer {0}</source>
        <translation>第 {0} 层</translation>
    </message>
    <message>
        <source>expert 0</source>
        <translation>专家 0</translation>
    </message>
    <message>
        <source>The parts of the model that every token uses.</source>
        <translation>每个词元都会用到的模型部分。</translation>
    </message>
    <message>
        <source>The most used experts, kept on the card.</source>
        <translation>保存在显卡上的最常用专家。</translation>
    </message>
    <message>
        <source>Experts in RAM that the card can read directly.</source>
        <translation>位于内存中、显卡可直接读取的专家。</translation>
    </message>
    <message>
        <source>What the model remembers of the conversation. A larger context takes more.</source>
        <translation>模型对对话的记忆。上下文越大占用越多。</translation>
    </message>
    <message>
        <source>Room for working results.</source>
        <translation>存放中间结果的空间。</translation>
    </message>
    <message>
        <source>The small network that guesses the next tokens.</source>
        <translation>猜测后续词元的小网络。</translation>
    </message>
    <message>
        <source>The card&apos;s memory that is in use, less what the model&apos;s plan takes.</source>
        <translation>显卡已用显存减去模型规划占用的部分。</translation>
    </message>
    <message>
        <source>Other programs, the system, and Arclight&apos;s window.</source>
        <translation>其他程序、系统以及 Arclight 的窗口。</translation>
    </message>
    <message>
        <source>What the card draws, and its limit.</source>
        <translation>显卡的功耗及其上限。</translation>
    </message>
    <message>
        <source>The card&apos;s own memory.</source>
        <translation>显卡自带的内存。</translation>
    </message>
    <message>
        <source>How much of the card&apos;s memory is read and written each second.</source>
        <translation>每秒读写的显存量。</translation>
    </message>
    <message>
        <source>The share of the time for which the card is working.</source>
        <translation>显卡处于工作状态的时间比例。</translation>
    </message>
    <message>
        <source>How fast the card&apos;s chip runs now.</source>
        <translation>显卡芯片当前的运行频率。</translation>
    </message>
    <message>
        <source>How fast the card&apos;s memory runs now.</source>
        <translation>显存当前的运行频率。</translation>
    </message>
    <message>
        <source>Why the card is holding its speed back, if it is.</source>
        <translation>显卡降速的原因（如有）。</translation>
    </message>
    <message>
        <source>The generation and the lanes of the card&apos;s connection to the PC.</source>
        <translation>显卡与电脑连接的代际和通道数。</translation>
    </message>
    <message>
        <source>A firmware setting that lets the processor reach all of the card&apos;s memory.</source>
        <translation>让处理器能访问全部显存的固件设置。</translation>
    </message>
    <message>
        <source>The share of all of the processor&apos;s cores that is in use.</source>
        <translation>处理器全部核心的使用比例。</translation>
    </message>
    <message>
        <source>Memory that the system has moved to the disk, which is far slower than RAM.</source>
        <translation>被系统移到磁盘上的内存，远慢于内存本身。</translation>
    </message>
    <message>
        <source>{0} ago</source>
        <translation>{0} 前</translation>
    </message>
    <message>
        <source>Readings over time</source>
        <translation>读数随时间的变化</translation>
    </message>
    <message>
        <source>Dismiss</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>Where the model runs.</source>
        <translation>模型运行的位置。</translation>
    </message>
    <message>
        <source>System</source>
        <translation>跟随系统</translation>
    </message>
    <message>
        <source>Light</source>
        <translation>浅色</translation>
    </message>
    <message>
        <source>Dark</source>
        <translation>深色</translation>
    </message>
    <message>
        <source>On</source>
        <translation>开</translation>
    </message>
    <message>
        <source>Off</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>The model has been unloaded, and its memory is free for other programs.</source>
        <translation>模型已卸载，其内存可供其他程序使用。</translation>
    </message>
    <message>
        <source>Open Arclight</source>
        <translation>打开 Arclight</translation>
    </message>
    <message>
        <source>Stop serving at {0}</source>
        <translation>停止 {0} 上的服务</translation>
    </message>
    <message>
        <source>Quit</source>
        <translation>退出</translation>
    </message>
    <message>
        <source>Arclight is still running</source>
        <translation>Arclight 仍在运行</translation>
    </message>
    <message>
        <source>Quit it from this icon&apos;s menu.</source>
        <translation>可从此图标的菜单退出。</translation>
    </message>
    <message>
        <source>A download has failed.</source>
        <translation>有一项下载失败。</translation>
    </message>
    <message>
        <source>A reply has failed.</source>
        <translation>有一条回复失败。</translation>
    </message>
    <message>
        <source>A reply is ready.</source>
        <translation>回复已完成。</translation>
    </message>
    <message>
        <source>Add files or folders, or drop them here. They are read again whenever they change.</source>
        <translation>添加文件或文件夹，或拖放到这里。内容变化时会重新读取。</translation>
    </message>
    <message>
        <source>The model reads a pinned project while the PC is idle, so its first answer is quick.</source>
        <translation>模型会在电脑空闲时预读置顶的项目，使首次回答更快。</translation>
    </message>
    <message>
        <source>Its index and its copy of the text are deleted. Your own files stay where they are.</source>
        <translation>其索引和文本副本将被删除，你的文件保留在原处。</translation>
    </message>
    <message>
        <source>Name of the project</source>
        <translation>项目名称</translation>
    </message>
    <message>
        <source>Instructions</source>
        <translation>指令</translation>
    </message>
    <message>
        <source>What the model should know or do in these chats</source>
        <translation>模型在这些对话中应知道或做的事</translation>
    </message>
    <message>
        <source> · The model is reading it ahead of your first question</source>
        <translation> · 模型正在你提问前预读</translation>
    </message>
    <message>
        <source>1 thing left out</source>
        <translation>已略过 1 项</translation>
    </message>
    <message>
        <source>{0} things left out</source>
        <translation>已略过 {0} 项</translation>
    </message>
    <message>
        <source>Take out</source>
        <translation>移出</translation>
    </message>
    <message>
        <source>Take out {0}</source>
        <translation>移出 {0}</translation>
    </message>
    <message>
        <source>Remove the project</source>
        <translation>移除项目</translation>
    </message>
    <message>
        <source>Delete its chats too</source>
        <translation>同时删除其对话</translation>
    </message>
    <message>
        <source>Otherwise they are kept, with whatever they quote.</source>
        <translation>否则对话及其引用的内容将保留。</translation>
    </message>
    <message>
        <source>Indexing</source>
        <translation>正在建立索引</translation>
    </message>
    <message>
        <source>And {0} more.</source>
        <translation>另有 {0} 项。</translation>
    </message>
    <message>
        <source>{0} more, added earlier</source>
        <translation>另有 {0} 项，较早添加</translation>
    </message>
    <message>
        <source>Take them out</source>
        <translation>将它们移出</translation>
    </message>
    <message>
        <source>All projects</source>
        <translation>全部项目</translation>
    </message>
    <message>
        <source>New chat here</source>
        <translation>在此新建对话</translation>
    </message>
    <message>
        <source>Chats</source>
        <translation>对话</translation>
    </message>
    <message>
        <source>None yet.</source>
        <translation>暂无。</translation>
    </message>
    <message>
        <source>Files</source>
        <translation>文件</translation>
    </message>
    <message>
        <source>Add files…</source>
        <translation>添加文件…</translation>
    </message>
    <message>
        <source>Add a folder…</source>
        <translation>添加文件夹…</translation>
    </message>
    <message>
        <source>Add files</source>
        <translation>添加文件</translation>
    </message>
    <message>
        <source>Chat with your documents. They stay on this PC, and answers cite their page.</source>
        <translation>与你的文档对话。文档留在本机，回答会注明页码。</translation>
    </message>
    <message>
        <source>No projects yet. A project holds files and folders, instructions, and chats about them.</source>
        <translation>还没有项目。项目包含文件和文件夹、指令以及相关对话。</translation>
    </message>
    <message>
        <source>New chat</source>
        <translation>新对话</translation>
    </message>
    <message>
        <source>Open</source>
        <translation>打开</translation>
    </message>
    <message>
        <source>New chat in {0}</source>
        <translation>在 {0} 中新建对话</translation>
    </message>
    <message>
        <source>Open {0}</source>
        <translation>打开 {0}</translation>
    </message>
    <message>
        <source>Projects</source>
        <translation>项目</translation>
    </message>
    <message>
        <source>New project</source>
        <translation>新项目</translation>
    </message>
    <message>
        <source>What does not fit the context is searched by its words. Two small English models, 180 MB to download, also find what is put in other words.</source>
        <translation>上下文装不下的内容按关键词搜索。两个小型英文模型（需下载 180 MB）还能找到措辞不同的内容。</translation>
    </message>
    <message>
        <source>Embedding model</source>
        <translation>嵌入模型</translation>
    </message>
    <message>
        <source>Finds passages by their meaning, beside their words.</source>
        <translation>除关键词外，还按语义查找段落。</translation>
    </message>
    <message>
        <source>Reads the best passages, and puts them in order.</source>
        <translation>阅读最相关的段落并排序。</translation>
    </message>
    <message>
        <source>Get them</source>
        <translation>获取</translation>
    </message>
    <message>
        <source>Search by meaning</source>
        <translation>语义搜索</translation>
    </message>
    <message>
        <source>1 passage</source>
        <translation>1 个段落</translation>
    </message>
    <message>
        <source>{0} passages</source>
        <translation>{0} 个段落</translation>
    </message>
    <message>
        <source>No text yet</source>
        <translation>暂无文本</translation>
    </message>
    <message>
        <source>Reading: {0} to go</source>
        <translation>正在读取：还剩 {0}</translation>
    </message>
    <message>
        <source>{0}, searchable by words. Preparing search by meaning: {1}</source>
        <translation>{0}，已可按关键词搜索。正在准备语义搜索：{1}</translation>
    </message>
    <message>
        <source>Its files cannot be read just now.</source>
        <translation>暂时无法读取其文件。</translation>
    </message>
    <message>
        <source>This PC has no keyring, so the server&apos;s key is kept only until Arclight closes.</source>
        <translation>本机没有密钥环，服务器密钥只保留到 Arclight 关闭。</translation>
    </message>
    <message>
        <source>{0} is no longer served: choose another.</source>
        <translation>{0} 已不再提供：请另选一个。</translation>
    </message>
    <message>
        <source>The key of {0} is not in the system&apos;s keyring, or that is locked: unlock it, or add the server again on the Models page.</source>
        <translation>{0} 的密钥不在系统密钥环中，或密钥环已锁定：请解锁，或在“模型”页重新添加该服务器。</translation>
    </message>
    <message>
        <source>The context is nearly full, and the oldest messages will soon be left out. The model can summarise them now, and go on from that.</source>
        <translation>上下文即将用满，最早的消息很快会被略去。模型可以现在生成摘要，并据此继续。</translation>
    </message>
    <message>
        <source>Importing…</source>
        <translation>正在导入…</translation>
    </message>
    <message>
        <source>Deleted {0}.</source>
        <translation>已删除 {0}。</translation>
    </message>
    <message>
        <source>A tool call in “{0}” waits for you.</source>
        <translation>“{0}”中有工具调用等待你的决定。</translation>
    </message>
    <message>
        <source>1 conversation</source>
        <translation>1 个对话</translation>
    </message>
    <message>
        <source>{0} conversations</source>
        <translation>{0} 个对话</translation>
    </message>
    <message>
        <source>Saved {0} in {1}.</source>
        <translation>已将 {0}保存到 {1}。</translation>
    </message>
    <message>
        <source>Summarise</source>
        <translation>生成摘要</translation>
    </message>
    <message>
        <source>Show</source>
        <translation>显示</translation>
    </message>
    <message>
        <source>It applies at the next start. The translations were made by a language model.</source>
        <translation>下次启动时生效。译文由语言模型生成。</translation>
    </message>
    <message>
        <source>Conversations (*.json *.jsonl *.zip)</source>
        <translation>对话 (*.json *.jsonl *.zip)</translation>
    </message>
    <message>
        <source>Show the engine&apos;s options</source>
        <translation>显示引擎选项</translation>
    </message>
    <message>
        <source>Language</source>
        <translation>语言</translation>
    </message>
    <message>
        <source>Default system prompt</source>
        <translation>默认系统提示词</translation>
    </message>
    <message>
        <source>How the model should behave</source>
        <translation>模型应如何表现</translation>
    </message>
    <message>
        <source>Each new chat begins with it. Chat settings can change it there.</source>
        <translation>每个新对话都以它开始，可在对话设置中更改。</translation>
    </message>
    <message>
        <source>Backup</source>
        <translation>备份</translation>
    </message>
    <message>
        <source>Restore</source>
        <translation>恢复</translation>
    </message>
    <message>
        <source>Import conversations</source>
        <translation>导入对话</translation>
    </message>
    <message>
        <source>Appearance</source>
        <translation>外观</translation>
    </message>
    <message>
        <source>Always there</source>
        <translation>常驻</translation>
    </message>
    <message>
        <source>Your data</source>
        <translation>你的数据</translation>
    </message>
    <message>
        <source>Help</source>
        <translation>帮助</translation>
    </message>
    <message>
        <source>Advanced</source>
        <translation>高级</translation>
    </message>
    <message>
        <source>Hide the engine&apos;s options</source>
        <translation>隐藏引擎选项</translation>
    </message>
    <message>
        <source>Folder</source>
        <translation>文件夹</translation>
    </message>
    <message>
        <source>Export all conversations</source>
        <translation>导出全部对话</translation>
    </message>
    <message>
        <source>Backups</source>
        <translation>备份</translation>
    </message>
    <message>
        <source>Import the conversations in a folder</source>
        <translation>导入文件夹中的对话</translation>
    </message>
    <message>
        <source>The engine chooses these by itself. A change applies at the next load.</source>
        <translation>引擎会自行选择这些值。更改在下次加载时生效。</translation>
    </message>
    <message>
        <source>None yet</source>
        <translation>暂无</translation>
    </message>
    <message>
        <source>From Arclight, ChatGPT, LM Studio or Jan.</source>
        <translation>来自 Arclight、ChatGPT、LM Studio 或 Jan。</translation>
    </message>
    <message>
        <source>Import a file</source>
        <translation>导入文件</translation>
    </message>
    <message>
        <source>Import a folder</source>
        <translation>导入文件夹</translation>
    </message>
    <message>
        <source>To a folder, each as a JSON file with its pictures.</source>
        <translation>导出到文件夹，每个对话一个含图片的 JSON 文件。</translation>
    </message>
    <message>
        <source>Export all</source>
        <translation>全部导出</translation>
    </message>
    <message>
        <source>Made daily. Restoring keeps the present file too.</source>
        <translation>每天备份。恢复时也会保留当前文件。</translation>
    </message>
    <message>
        <source>Test this PC, and save a report for a bug.</source>
        <translation>测试本机，并保存用于反馈问题的报告。</translation>
    </message>
    <message>
        <source>Search conversations</source>
        <translation>搜索对话</translation>
    </message>
    <message>
        <source>Temporary chat</source>
        <translation>临时对话</translation>
    </message>
    <message>
        <source>Fold the sidebar</source>
        <translation>折叠侧栏</translation>
    </message>
    <message>
        <source>Back to the temporary chat</source>
        <translation>返回临时对话</translation>
    </message>
    <message>
        <source>Nothing found.</source>
        <translation>未找到任何内容。</translation>
    </message>
    <message>
        <source>Your chats will appear here.</source>
        <translation>你的对话将显示在这里。</translation>
    </message>
    <message>
        <source>Conversations are not being saved.</source>
        <translation>对话未被保存。</translation>
    </message>
    <message>
        <source>Unfold the sidebar</source>
        <translation>展开侧栏</translation>
    </message>
    <message>
        <source>Chat</source>
        <translation>对话</translation>
    </message>
    <message>
        <source>Copy code</source>
        <translation>复制代码</translation>
    </message>
    <message>
        <source>Table</source>
        <translation>表格</translation>
    </message>
    <message>
        <source>Use {0} in this chat</source>
        <translation>在本对话中使用 {0}</translation>
    </message>
    <message>
        <source>The log of {0}</source>
        <translation>{0} 的日志</translation>
    </message>
    <message>
        <source>It has logged nothing.</source>
        <translation>尚无日志。</translation>
    </message>
    <message>
        <source>Open the sign-in page</source>
        <translation>打开登录页面</translation>
    </message>
    <message>
        <source>Start</source>
        <translation>启动</translation>
    </message>
    <message>
        <source>Log</source>
        <translation>日志</translation>
    </message>
    <message>
        <source>Edit {0}</source>
        <translation>编辑 {0}</translation>
    </message>
    <message>
        <source>Remove {0}</source>
        <translation>移除 {0}</translation>
    </message>
    <message>
        <source>Mixes each token&apos;s numbers with those of the few tokens before it.</source>
        <translation>把每个词元的数值与它之前几个词元的数值混合。</translation>
    </message>
    <message>
        <source>Adds what the model has stored about each token for this layer.</source>
        <translation>加入模型为这一层存储的每个词元的信息。</translation>
    </message>
    <message>
        <source>In this chat</source>
        <translation>在本对话中</translation>
    </message>
    <message>
        <source>Ask again</source>
        <translation>重新询问</translation>
    </message>
    <message>
        <source>1 tool</source>
        <translation>1 个工具</translation>
    </message>
    <message>
        <source>{0} tools</source>
        <translation>{0} 个工具</translation>
    </message>
    <message>
        <source>Use tools</source>
        <translation>使用工具</translation>
    </message>
    <message>
        <source>Add or manage servers…</source>
        <translation>添加或管理服务器…</translation>
    </message>
    <message>
        <source>{0} servers</source>
        <translation>{0} 个服务器</translation>
    </message>
    <message>
        <source>What the model may use in a chat. Each call is shown to you before it runs.</source>
        <translation>模型在对话中可使用的工具。每次调用在运行前都会向你展示。</translation>
    </message>
    <message>
        <source>None yet. An MCP server gives the model tools, such as for your files or for git.</source>
        <translation>暂无。MCP 服务器为模型提供工具，例如操作文件或 git。</translation>
    </message>
    <message>
        <source>Works out arithmetic exactly.</source>
        <translation>精确计算算式。</translation>
    </message>
    <message>
        <source>Tells the date and the time, in any time zone.</source>
        <translation>给出任意时区的日期和时间。</translation>
    </message>
    <message>
        <source>Searches the documents of the chat&apos;s project, beyond what it is given.</source>
        <translation>在已提供的内容之外，搜索对话所属项目的文档。</translation>
    </message>
    <message>
        <source>Searches through the service that you name, and reads public pages.</source>
        <translation>通过你指定的服务搜索，并读取公开网页。</translation>
    </message>
    <message>
        <source>Remove {0}, with its secrets and all that you have allowed it?</source>
        <translation>移除 {0} 及其机密信息和所有授权？</translation>
    </message>
    <message>
        <source>Built in</source>
        <translation>内置</translation>
    </message>
    <message>
        <source>Limits</source>
        <translation>限制</translation>
    </message>
    <message>
        <source>MCP servers</source>
        <translation>MCP 服务器</translation>
    </message>
    <message>
        <source>Add a server</source>
        <translation>添加服务器</translation>
    </message>
    <message>
        <source>The system has no keyring that takes secrets, so they last until Arclight closes.</source>
        <translation>系统没有可存放机密的密钥环，它们只保留到 Arclight 关闭。</translation>
    </message>
    <message>
        <source>Search service</source>
        <translation>搜索服务</translation>
    </message>
    <message>
        <source>Address or key of the search service</source>
        <translation>搜索服务的地址或密钥</translation>
    </message>
    <message>
        <source>Its key is saved</source>
        <translation>其密钥已保存</translation>
    </message>
    <message>
        <source>Its API key</source>
        <translation>其 API 密钥</translation>
    </message>
    <message>
        <source>Such as http://localhost:8888</source>
        <translation>例如 http://localhost:8888</translation>
    </message>
    <message>
        <source>No service</source>
        <translation>无服务</translation>
    </message>
    <message>
        <source>Choose the file in which another app keeps its MCP servers, such as Claude&apos;s claude_desktop_config.json, the mcp.json of Cursor, LM Studio or VS Code, Jan&apos;s mcp_config.json, or Codex&apos;s config.toml. What you have allowed there is not taken over.</source>
        <translation>选择其他应用保存 MCP 服务器的文件，例如 Claude 的 claude_desktop_config.json，Cursor、LM Studio 或 VS Code 的 mcp.json，Jan 的 mcp_config.json，或 Codex 的 config.toml。你在那里的授权不会被沿用。</translation>
    </message>
    <message>
        <source>A local server is a program that can do all that you can on this PC, and a remote one gets what the model sends it. Add only those that you trust.</source>
        <translation>本地服务器是一个程序，能在本机做你能做的一切；远程服务器会收到模型发给它的内容。请只添加你信任的服务器。</translation>
    </message>
    <message>
        <source>JSON of the servers</source>
        <translation>服务器的 JSON</translation>
    </message>
    <message>
        <source>Choose a file…</source>
        <translation>选择文件…</translation>
    </message>
    <message>
        <source>Form</source>
        <translation>表单</translation>
    </message>
    <message>
        <source>Paste JSON</source>
        <translation>粘贴 JSON</translation>
    </message>
    <message>
        <source>Import</source>
        <translation>导入</translation>
    </message>
    <message>
        <source>Back</source>
        <translation>返回</translation>
    </message>
    <message>
        <source>Next</source>
        <translation>下一步</translation>
    </message>
    <message>
        <source>MCP server</source>
        <translation>MCP 服务器</translation>
    </message>
    <message>
        <source>Save and start</source>
        <translation>保存并启动</translation>
    </message>
    <message>
        <source>Add and start</source>
        <translation>添加并启动</translation>
    </message>
    <message>
        <source>Edit the server</source>
        <translation>编辑服务器</translation>
    </message>
    <message>
        <source>Import servers</source>
        <translation>导入服务器</translation>
    </message>
    <message>
        <source>This is what will run</source>
        <translation>将要运行的内容</translation>
    </message>
    <message>
        <source>Add {0}</source>
        <translation>添加 {0}</translation>
    </message>
    <message>
        <source>Connects to</source>
        <translation>连接到</translation>
    </message>
    <message>
        <source>Runs</source>
        <translation>运行</translation>
    </message>
    <message>
        <source>Replaces the one that you have</source>
        <translation>将替换现有的</translation>
    </message>
    <message>
        <source>What it runs</source>
        <translation>它运行的内容</translation>
    </message>
    <message>
        <source>One on each line. Their values go into the system&apos;s keyring.</source>
        <translation>每行一个。其值会存入系统密钥环。</translation>
    </message>
    <message>
        <source>Authorization: Bearer …   (none, to sign in with the browser)</source>
        <translation>Authorization: Bearer …   （留空则通过浏览器登录）</translation>
    </message>
    <message>
        <source>Variables or headers</source>
        <translation>变量或请求头</translation>
    </message>
    <message>
        <source>Folder to run in</source>
        <translation>工作文件夹</translation>
    </message>
    <message>
        <source>Optional</source>
        <translation>可选</translation>
    </message>
    <message>
        <source>Headers</source>
        <translation>请求头</translation>
    </message>
    <message>
        <source>Environment variables</source>
        <translation>环境变量</translation>
    </message>
    <message>
        <source>NAME=value</source>
        <translation>名称=值</translation>
    </message>
    <message>
        <source>Name: value</source>
        <translation>名称: 值</translation>
    </message>
    <message>
        <source>Write each line as {0}.</source>
        <translation>请按 {0} 的格式书写每一行。</translation>
    </message>
    <message>
        <source>The command has a quotation mark that is not closed.</source>
        <translation>命令中有未闭合的引号。</translation>
    </message>
    <message>
        <source>Name</source>
        <translation>名称</translation>
    </message>
    <message>
        <source>Command or URL</source>
        <translation>命令或 URL</translation>
    </message>
    <message>
        <source>Arclight {0} is out.</source>
        <translation>Arclight {0} 已发布。</translation>
    </message>
    <message>
        <source>This is the newest.</source>
        <translation>已是最新版本。</translation>
    </message>
    <message>
        <source>Open its page</source>
        <translation>打开其页面</translation>
    </message>
    <message>
        <source>Copied</source>
        <translation>已复制</translation>
    </message>
    <message>
        <source>Some of what was written is not saved yet: copy it, or mend the cause, then close.</source>
        <translation>部分内容尚未保存：请先复制或排除原因，再关闭。</translation>
    </message>
    <message>
        <source>Start afresh</source>
        <translation>重新开始</translation>
    </message>
    <message>
        <source>Close anyway</source>
        <translation>仍然关闭</translation>
    </message>
    <message>
        <source>Theme</source>
        <translation>主题</translation>
    </message>
    <message>
        <source>Light, dark, or whichever your system uses.</source>
        <translation>浅色、深色或跟随系统。</translation>
    </message>
    <message>
        <source>Text size</source>
        <translation>文字大小</translation>
    </message>
    <message>
        <source>The size of messages, in pixels.</source>
        <translation>消息的字号，单位为像素。</translation>
    </message>
    <message>
        <source>Speech model</source>
        <translation>语音模型</translation>
    </message>
    <message>
        <source>Whisper&apos;s size, for dictation. A larger one hears better, and takes longer.</source>
        <translation>用于听写的 Whisper 大小。越大识别越准，耗时也越长。</translation>
    </message>
    <message>
        <source>Power ceiling (W)</source>
        <translation>功率上限（W）</translation>
    </message>
    <message>
        <source>For each card.</source>
        <translation>针对每张显卡。</translation>
    </message>
    <message>
        <source>Temperature ceiling (°C)</source>
        <translation>温度上限（°C）</translation>
    </message>
    <message>
        <source>Likewise.</source>
        <translation>同上。</translation>
    </message>
    <message>
        <source>Device</source>
        <translation>设备</translation>
    </message>
    <message>
        <source>Where the model runs: auto, cpu, sycl[:N[,M]] or cuda[:N[,M]].</source>
        <translation>模型运行的位置：auto、cpu、sycl[:N[,M]] 或 cuda[:N[,M]]。</translation>
    </message>
    <message>
        <source>GPU fast paths</source>
        <translation>GPU 快速路径</translation>
    </message>
    <message>
        <source>Graphs, matrix units and tuned kernel shapes. Switch them off if the GPU fails.</source>
        <translation>计算图、矩阵单元和调优的内核形状。GPU 出错时请关闭。</translation>
    </message>
    <message>
        <source>Threads</source>
        <translation>线程数</translation>
    </message>
    <message>
        <source>How many processor threads compute.</source>
        <translation>参与计算的处理器线程数。</translation>
    </message>
    <message>
        <source>Instruction set</source>
        <translation>指令集</translation>
    </message>
    <message>
        <source>Which of the processor&apos;s vector instructions are used.</source>
        <translation>使用处理器的哪种向量指令。</translation>
    </message>
    <message>
        <source>How many tokens a conversation can hold.</source>
        <translation>一个对话可容纳的词元数。</translation>
    </message>
    <message>
        <source>Parallel requests</source>
        <translation>并行请求</translation>
    </message>
    <message>
        <source>The most replies that are written at once. They share the context&apos;s memory.</source>
        <translation>同时生成的回复数上限，它们共用上下文内存。</translation>
    </message>
    <message>
        <source>Cache precision</source>
        <translation>缓存精度</translation>
    </message>
    <message>
        <source>How attention&apos;s keys and values are stored: by default in 8 bits on a GPU, and else 16.</source>
        <translation>注意力键和值的存储方式：默认在 GPU 上为 8 位，否则为 16 位。</translation>
    </message>
    <message>
        <source>Cache in VRAM</source>
        <translation>显存中的缓存</translation>
    </message>
    <message>
        <source>How many tokens of Flash-Next&apos;s cache stay in VRAM, the whole being in RAM; 0 means all.</source>
        <translation>Flash-Next 的缓存有多少词元留在显存中（完整缓存在内存里）；0 表示全部。</translation>
    </message>
    <message>
        <source>Prompt chunk</source>
        <translation>提示词分块</translation>
    </message>
    <message>
        <source>How many tokens of a prompt are read at a time.</source>
        <translation>每次读取提示词的词元数。</translation>
    </message>
    <message>
        <source>VRAM limit (MiB)</source>
        <translation>显存上限（MiB）</translation>
    </message>
    <message>
        <source>Plan as if each card had only this much memory free.</source>
        <translation>按每张显卡只有这么多空闲显存来规划。</translation>
    </message>
    <message>
        <source>VRAM reserve (MiB)</source>
        <translation>显存预留（MiB）</translation>
    </message>
    <message>
        <source>How much of each card is left for its kernels and for other programs.</source>
        <translation>每张显卡为内核和其他程序预留多少显存。</translation>
    </message>
    <message>
        <source>Expert cache (MiB)</source>
        <translation>专家缓存（MiB）</translation>
    </message>
    <message>
        <source>The most VRAM that experts take, on all cards together.</source>
        <translation>专家在所有显卡上合计最多占用的显存。</translation>
    </message>
    <message>
        <source>RAM limit (MiB)</source>
        <translation>内存上限（MiB）</translation>
    </message>
    <message>
        <source>The most RAM that the model takes. Experts beyond it are read from the file.</source>
        <translation>模型最多占用的内存，超出的专家从文件读取。</translation>
    </message>
    <message>
        <source>Absent experts</source>
        <translation>不在显存的专家</translation>
    </message>
    <message>
        <source>Whether the processor computes them, the GPU reads them from a mirror in RAM, or both.</source>
        <translation>由处理器计算、由 GPU 从内存镜像读取，或两者兼用。</translation>
    </message>
    <message>
        <source>Layer split</source>
        <translation>层分配</translation>
    </message>
    <message>
        <source>How many layers the first of two cards takes, or auto. For more cards, a list: 16,16.</source>
        <translation>两张显卡中第一张承担的层数，或 auto。更多显卡请用列表：16,16。</translation>
    </message>
    <message>
        <source>Draft tokens</source>
        <translation>草稿词元</translation>
    </message>
    <message>
        <source>How many guessed tokens each step checks; 0 switches speculation off.</source>
        <translation>每步验证的猜测词元数；0 表示关闭推测解码。</translation>
    </message>
    <message>
        <source>Draft confidence</source>
        <translation>草稿置信度</translation>
    </message>
    <message>
        <source>The draft head stops at a guess to which it gives less than this probability.</source>
        <translation>猜测的概率低于此值时，草稿头即停止。</translation>
    </message>
    <message>
        <source>Pipelined windows</source>
        <translation>流水线窗口</translation>
    </message>
    <message>
        <source>With two cards, whether the first begins the next guesses before these are checked.</source>
        <translation>有两张显卡时，第一张是否在本轮验证前就开始下一轮猜测。</translation>
    </message>
    <message>
        <source>The file of the model&apos;s MTP head, if it is not beside the model.</source>
        <translation>模型 MTP 头的文件（若不在模型旁边）。</translation>
    </message>
    <message>
        <source>Draft head&apos;s norm</source>
        <translation>草稿头的归一化</translation>
    </message>
    <message>
        <source>Whether Flash-Next&apos;s head normalises each stream or all as one. Replies are the same.</source>
        <translation>Flash-Next 的草稿头是逐流还是整体归一化。回复不受影响。</translation>
    </message>
    <message>
        <source>Snapshots in RAM (MiB)</source>
        <translation>内存中的快照（MiB）</translation>
    </message>
    <message>
        <source>Room for what the model has read, so that going back to a conversation is quick.</source>
        <translation>存放模型已读内容的空间，以便快速回到某个对话。</translation>
    </message>
    <message>
        <source>Snapshots on disk (MiB)</source>
        <translation>磁盘上的快照（MiB）</translation>
    </message>
    <message>
        <source>The same on disk, where it outlasts a restart; 0 keeps none there.</source>
        <translation>同上，但存于磁盘，重启后仍保留；0 表示不保存。</translation>
    </message>
    <message>
        <source>Projector</source>
        <translation>投影器</translation>
    </message>
    <message>
        <source>The file of the model&apos;s vision tower, if it is not beside the model.</source>
        <translation>模型视觉编码器的文件（若不在模型旁边）。</translation>
    </message>
    <message>
        <source>Picture tokens</source>
        <translation>图片词元数</translation>
    </message>
    <message>
        <source>The most tokens that one picture takes. More show finer detail, and take longer.</source>
        <translation>一张图片最多占用的词元数。越多细节越清晰，耗时也越长。</translation>
    </message>
    <message>
        <source>Higher is more varied; 0 always takes the likeliest token.</source>
        <translation>越高越多样；0 表示总是选最可能的词元。</translation>
    </message>
    <message>
        <source>Top-k</source>
        <translation>Top-k</translation>
    </message>
    <message>
        <source>Choose among this many tokens; 0 means all.</source>
        <translation>在这么多个词元中选择；0 表示全部。</translation>
    </message>
    <message>
        <source>Top-p</source>
        <translation>Top-p</translation>
    </message>
    <message>
        <source>Choose among the likeliest tokens that make up this share.</source>
        <translation>在累计概率达到此比例的最可能词元中选择。</translation>
    </message>
    <message>
        <source>Min-p</source>
        <translation>Min-p</translation>
    </message>
    <message>
        <source>Leave out tokens less likely than this share of the likeliest.</source>
        <translation>排除概率低于最可能词元此比例的词元。</translation>
    </message>
    <message>
        <source>Repeat penalty</source>
        <translation>重复惩罚</translation>
    </message>
    <message>
        <source>Above 1, tokens that the reply has used become less likely.</source>
        <translation>大于 1 时，回复中已用过的词元更不易出现。</translation>
    </message>
    <message>
        <source>Presence penalty</source>
        <translation>存在惩罚</translation>
    </message>
    <message>
        <source>Taken once from the score of each token that the reply has used.</source>
        <translation>对回复中已用过的每个词元扣分一次。</translation>
    </message>
    <message>
        <source>Frequency penalty</source>
        <translation>频率惩罚</translation>
    </message>
    <message>
        <source>Taken from a token&apos;s score for each time that the reply has used it.</source>
        <translation>词元在回复中每出现一次就扣分一次。</translation>
    </message>
    <message>
        <source>DRY strength</source>
        <translation>DRY 强度</translation>
    </message>
    <message>
        <source>Above 0, tokens that would repeat an earlier passage become less likely. Try 0.8.</source>
        <translation>大于 0 时，会重复先前段落的词元更不易出现。可试试 0.8。</translation>
    </message>
    <message>
        <source>DRY growth</source>
        <translation>DRY 增长</translation>
    </message>
    <message>
        <source>Each further token of a repetition multiplies that penalty by this.</source>
        <translation>重复每多一个词元，惩罚就乘以此值。</translation>
    </message>
    <message>
        <source>DRY allowance</source>
        <translation>DRY 允许长度</translation>
    </message>
    <message>
        <source>A repetition of this many tokens is free.</source>
        <translation>不超过这么多词元的重复不受惩罚。</translation>
    </message>
    <message>
        <source>Seed</source>
        <translation>随机种子</translation>
    </message>
    <message>
        <source>The same seed gives the same reply.</source>
        <translation>相同的种子得到相同的回复。</translation>
    </message>
    <message>
        <source>Reply length</source>
        <translation>回复长度</translation>
    </message>
    <message>
        <source>The most tokens in one reply.</source>
        <translation>一条回复的词元数上限。</translation>
    </message>
    <message>
        <source>Reasoning budget</source>
        <translation>推理预算</translation>
    </message>
    <message>
        <source>The most tokens that the model may think for, before it has to answer.</source>
        <translation>模型在必须作答前最多可思考的词元数。</translation>
    </message>
    <message>
        <source>Address</source>
        <translation>地址</translation>
    </message>
    <message>
        <source>127.0.0.1 serves this PC alone. Any other address, such as 0.0.0.0, needs a key.</source>
        <translation>127.0.0.1 只服务本机。其他地址（如 0.0.0.0）都需要密钥。</translation>
    </message>
    <message>
        <source>Port</source>
        <translation>端口</translation>
    </message>
    <message>
        <source>The port to listen on; 0 takes a free one.</source>
        <translation>监听的端口；0 表示任选一个空闲端口。</translation>
    </message>
    <message>
        <source>API key</source>
        <translation>API 密钥</translation>
    </message>
    <message>
        <source>If there is one, every client must send it.</source>
        <translation>若已设置，每个客户端都必须发送。</translation>
    </message>
    <message>
        <source>Allowed origins</source>
        <translation>允许的来源</translation>
    </message>
    <message>
        <source>Web pages that may call it, such as http://localhost:3000.</source>
        <translation>允许调用它的网页，例如 http://localhost:3000。</translation>
    </message>
    <message>
        <source>Steps in a turn</source>
        <translation>每轮步数</translation>
    </message>
    <message>
        <source>How often the model may call tools in a row, before it has to be told to go on.</source>
        <translation>模型最多可连续调用工具的次数，之后需要你让它继续。</translation>
    </message>
</context>
<context>
    <name>Sentences</name>
    <message>
        <source>Ollama&apos;s port, {0}, is in use: close Ollama, or do without that port.</source>
        <translation>Ollama 的端口 {0} 已被占用：请关闭 Ollama，或不使用该端口。</translation>
    </message>
    <message>
        <source>Port {0} is in use by another program, or another Arclight: close that, or choose another port.</source>
        <translation>端口 {0} 已被其他程序或另一个 Arclight 占用：请关闭它，或换一个端口。</translation>
    </message>
    <message>
        <source>The system keeps port {0} for itself: choose another, above 1023.</source>
        <translation>端口 {0} 由系统保留：请选择大于 1023 的端口。</translation>
    </message>
    <message>
        <source>Arclight cannot listen on {0} ({1}): use one of this PC&apos;s own addresses, such as 127.0.0.1.</source>
        <translation>Arclight 无法监听 {0}（{1}）：请使用本机的地址，例如 127.0.0.1。</translation>
    </message>
    <message>
        <source>Reading the project&apos;s files…</source>
        <translation>正在读取项目文件…</translation>
    </message>
    <message>
        <source>The project may be out of date.</source>
        <translation>项目可能不是最新的。</translation>
    </message>
    <message>
        <source>Some of the project&apos;s files are still being read, so this answer lacks them.</source>
        <translation>部分项目文件仍在读取，本次回答未包含它们。</translation>
    </message>
    <message>
        <source>Searching the project…</source>
        <translation>正在搜索项目…</translation>
    </message>
    <message>
        <source>Drawing the scanned pages…</source>
        <translation>正在绘制扫描页…</translation>
    </message>
    <message>
        <source>{0} reads only text, so the {1} left out.</source>
        <translation>{0} 只能读文本；已略去：{1}。</translation>
    </message>
    <message>
        <source>Writing a call of {0}…</source>
        <translation>正在编写对 {0} 的调用…</translation>
    </message>
    <message>
        <source>Looking at the picture…</source>
        <translation>正在查看图片…</translation>
    </message>
    <message>
        <source>Waiting for the model to finish other work…</source>
        <translation>正在等待模型完成其他任务…</translation>
    </message>
    <message>
        <source>Reading the conversation…</source>
        <translation>正在读取对话…</translation>
    </message>
    <message>
        <source>The context is full, so the model no longer sees {0}.</source>
        <translation>上下文已满，模型不再能看到{0}。</translation>
    </message>
    <message>
        <source>That conversation was deleted from the command line.</source>
        <translation>该对话已通过命令行删除。</translation>
    </message>
    <message>
        <source>Your message is back in {0}.</source>
        <translation>你的消息已退回{0}。</translation>
    </message>
    <message>
        <source>The call was stopped before it gave a result.</source>
        <translation>调用在给出结果前已停止。</translation>
    </message>
    <message>
        <source>The user did not allow this call.</source>
        <translation>此调用未获允许。</translation>
    </message>
    <message>
        <source>Do not repeat it.</source>
        <translation>请勿重复。</translation>
    </message>
    <message>
        <source>A tool call is required, but there is no tool to call.</source>
        <translation>需要调用工具，但没有可用的工具。</translation>
    </message>
    <message>
        <source>The model has used the {0} that one turn may take.</source>
        <translation>模型已用完一轮的上限：{0}。</translation>
    </message>
    <message>
        <source>The model goes on without it.</source>
        <translation>模型将在没有它的情况下继续。</translation>
    </message>
    <message>
        <source>The reply was cut short within a call of {0}.</source>
        <translation>回复在调用 {0} 的中途被截断。</translation>
    </message>
    <message>
        <source>Only the first {0} of {1} calls are made.</source>
        <translation>{1} 次调用中只执行前 {0} 次。</translation>
    </message>
    <message>
        <source>The tool failed, and did not say why.</source>
        <translation>工具失败，且未说明原因。</translation>
    </message>
    <message>
        <source>The file of conversations is damaged: restore a backup, or start afresh.</source>
        <translation>对话文件已损坏：请恢复备份或重新开始。</translation>
    </message>
    <message>
        <source>Another program is using the file of conversations: let it end first.</source>
        <translation>其他程序正在使用对话文件：请等它结束。</translation>
    </message>
    <message>
        <source>The disk is full: free some space to save conversations.</source>
        <translation>磁盘已满：请腾出空间以保存对话。</translation>
    </message>
    <message>
        <source>The file of conversations cannot be used ({0}): check that its disk has space and that you may write there.</source>
        <translation>无法使用对话文件（{0}）：请检查磁盘空间和写入权限。</translation>
    </message>
    <message>
        <source>{0} is over {1} minutes long: split it.</source>
        <translation>{0} 超过 {1} 分钟：请拆分。</translation>
    </message>
    <message>
        <source>{0} cannot be read: check the file.</source>
        <translation>无法读取 {0}：请检查文件。</translation>
    </message>
    <message>
        <source>{0} is not sound of a known kind: save it as WAV, MP3, FLAC or Ogg Vorbis.</source>
        <translation>{0} 不是已知的音频格式：请另存为 WAV、MP3、FLAC 或 Ogg Vorbis。</translation>
    </message>
    <message>
        <source>No microphone can be opened: connect one, and let apps use it.</source>
        <translation>无法打开麦克风：请连接麦克风并允许应用使用。</translation>
    </message>
    <message>
        <source>Whisper&apos;s size, for dictation.</source>
        <translation>用于听写的 Whisper 大小。</translation>
    </message>
    <message>
        <source>A larger one hears better, and takes longer.</source>
        <translation>越大识别越准，也越慢。</translation>
    </message>
    <message>
        <source>{0} has no {1} any more: update Arclight.</source>
        <translation>{0} 中已没有 {1}：请更新 Arclight。</translation>
    </message>
    <message>
        <source>The speech model cannot be saved ({0}): check the disk that holds {1}.</source>
        <translation>无法保存语音模型（{0}）：请检查 {1} 所在的磁盘。</translation>
    </message>
    <message>
        <source>The speech model {0}: try again, or delete {1} to fetch it anew.</source>
        <translation>语音模型出错（{0}）：请重试，或删除 {1} 以重新获取。</translation>
    </message>
    <message>
        <source>Scans go only to a model that sees, as far as a message has room for pictures.</source>
        <translation>扫描页只会发给能看图的模型，且以消息可容纳的图片数为限。</translation>
    </message>
    <message>
        <source>{0}: left out {1}.</source>
        <translation>{0}：已略去 {1}。</translation>
    </message>
    <message>
        <source>{0} has no text on {1}.</source>
        <translation>{0} 的 {1} 没有文本。</translation>
    </message>
    <message>
        <source>{0} holds no text: use another file.</source>
        <translation>{0} 不含文本：请换一个文件。</translation>
    </message>
    <message>
        <source>{0} takes over {1} GiB of memory to read: use a part of it.</source>
        <translation>读取 {0} 需要超过 {1} GiB 内存：请只用其中一部分。</translation>
    </message>
    <message>
        <source>{0} cannot be read, since its reader {1}: save it again, or as text.</source>
        <translation>无法读取 {0}（{1}）：请重新保存，或存为文本。</translation>
    </message>
    <message>
        <source>That is no access token: copy the whole of it, which begins with hf_.</source>
        <translation>这不是访问令牌：请完整复制，它以 hf_ 开头。</translation>
    </message>
    <message>
        <source>The token cannot be saved ({0}): check the disk that holds {1}.</source>
        <translation>无法保存令牌（{0}）：请检查 {1} 所在的磁盘。</translation>
    </message>
    <message>
        <source>This model is larger than the RAM.</source>
        <translation>此模型比内存还大。</translation>
    </message>
    <message>
        <source>A model for search.</source>
        <translation>用于搜索的模型。</translation>
    </message>
    <message>
        <source>It runs on the processor, beside the chat model.</source>
        <translation>它在处理器上运行，与聊天模型并存。</translation>
    </message>
    <message>
        <source>The hub token has characters that no token has: copy it again.</source>
        <translation>Hub 令牌含有无效字符：请重新复制。</translation>
    </message>
    <message>
        <source>The proxy in the environment cannot be used: HTTPS_PROXY and ALL_PROXY must begin with http://, https:// or socks5://.</source>
        <translation>无法使用环境中的代理：HTTPS_PROXY 和 ALL_PROXY 须以 http://、https:// 或 socks5:// 开头。</translation>
    </message>
    <message>
        <source>{0} refused the search: type the repository as owner/name.</source>
        <translation>{0} 拒绝了搜索：请以“所有者/名称”的形式输入仓库。</translation>
    </message>
    <message>
        <source>Fetching {0} from {1} failed because {2}: check the connection and try again.</source>
        <translation>无法从 {1} 获取 {0}（{2}）：请检查网络后重试。</translation>
    </message>
    <message>
        <source>HF_HUB_OFFLINE forbids asking the hub: unset it.</source>
        <translation>HF_HUB_OFFLINE 禁止访问 Hub：请取消该变量。</translation>
    </message>
    <message>
        <source>{0} is not a web address: correct HF_ENDPOINT.</source>
        <translation>{0} 不是网址：请更正 HF_ENDPOINT。</translation>
    </message>
    <message>
        <source>No repository can have that name: check it.</source>
        <translation>仓库不可能叫这个名字：请检查。</translation>
    </message>
    <message>
        <source>{0} did not answer as a model hub does: check HF_ENDPOINT, or whether this network wants you to sign in.</source>
        <translation>{0} 的响应不像模型 Hub：请检查 HF_ENDPOINT，或此网络是否需要登录。</translation>
    </message>
    <message>
        <source>The hub lacks {0} or a file of it: check the name.</source>
        <translation>Hub 上没有 {0} 或其中的某个文件：请检查名称。</translation>
    </message>
    <message>
        <source>The hub answered {0} for {1}: try again later.</source>
        <translation>Hub 对 {1} 返回了 {0}：请稍后重试。</translation>
    </message>
    <message>
        <source>The hub no longer takes your token, and refuses {0} without one: give a new token, or set HF_TOKEN.</source>
        <translation>Hub 不再接受你的令牌，且没有令牌无法获取 {0}：请提供新令牌或设置 HF_TOKEN。</translation>
    </message>
    <message>
        <source>The hub refused access to {0}: check the name, and for a gated or private model accept its terms on the hub and give your token, or set HF_TOKEN.</source>
        <translation>Hub 拒绝访问 {0}：请检查名称；若是受限或私有模型，请在 Hub 上接受其条款并提供令牌，或设置 HF_TOKEN。</translation>
    </message>
    <message>
        <source>The hub limits requests: try again in {0} seconds.</source>
        <translation>Hub 限制了请求频率：请 {0} 秒后重试。</translation>
    </message>
    <message>
        <source>The hub limits requests: try again in {0} minutes.</source>
        <translation>Hub 限制了请求频率：请 {0} 分钟后重试。</translation>
    </message>
    <message>
        <source>Safetensors cannot be converted to {0}: choose {1}.</source>
        <translation>Safetensors 无法转换为 {0}：请选择 {1}。</translation>
    </message>
    <message>
        <source>Another Arclight is holding the model library: close it.</source>
        <translation>另一个 Arclight 正占用模型库：请关闭它。</translation>
    </message>
    <message>
        <source>{0} was written by a newer Arclight: update this one.</source>
        <translation>{0} 由更新的 Arclight 写入：请更新此版本。</translation>
    </message>
    <message>
        <source>The list of models, {0}, is damaged: move it away, then add your models again.</source>
        <translation>模型列表 {0} 已损坏：请将其移走，再重新添加模型。</translation>
    </message>
    <message>
        <source>Arclight keeps its downloads here.</source>
        <translation>Arclight 在此存放下载内容。</translation>
    </message>
    <message>
        <source>{0} is not a hub repository: give owner/name, or its link.</source>
        <translation>{0} 不是 Hub 仓库：请提供“所有者/名称”或其链接。</translation>
    </message>
    <message>
        <source>A GGUF file is used as it is: leave out the quant.</source>
        <translation>GGUF 文件按原样使用：请勿指定量化。</translation>
    </message>
    <message>
        <source>Choose a folder with GGUF files.</source>
        <translation>请选择含有 GGUF 文件的文件夹。</translation>
    </message>
    <message>
        <source>{0} holds no model that Arclight can run.</source>
        <translation>{0} 中没有 Arclight 能运行的模型。</translation>
    </message>
    <message>
        <source>{0} is a folder: name a GGUF file, or use `models add`.</source>
        <translation>{0} 是文件夹：请指定 GGUF 文件，或使用 `models add`。</translation>
    </message>
    <message>
        <source>{0} does not exist: check the path.</source>
        <translation>{0} 不存在：请检查路径。</translation>
    </message>
    <message>
        <source>{0} is no file, name in the library or hub repository: see `models list`.</source>
        <translation>{0} 不是文件、库中的名称或 Hub 仓库：请查看 `models list`。</translation>
    </message>
    <message>
        <source>The library&apos;s folder, {0}, is not there: connect its drive, or choose the folder again.</source>
        <translation>找不到库文件夹 {0}：请连接其磁盘，或重新选择。</translation>
    </message>
    <message>
        <source>{0} is offline: connect the drive that holds {1}.</source>
        <translation>{0} 已离线：请连接 {1} 所在的磁盘。</translation>
    </message>
    <message>
        <source>The library has no model named {0}: check the name.</source>
        <translation>库中没有名为 {0} 的模型：请检查名称。</translation>
    </message>
    <message>
        <source>The disk that holds {0} is full: make room and try again, and what has been fetched is kept.</source>
        <translation>{0} 所在的磁盘已满：请腾出空间后重试，已下载的部分会保留。</translation>
    </message>
    <message>
        <source>The drive that holds {0} takes no file this large (FAT32 stops at 4 GiB): choose a library folder on another drive.</source>
        <translation>{0} 所在的磁盘不支持这么大的文件（FAT32 上限为 4 GiB）：请选择其他磁盘上的库文件夹。</translation>
    </message>
    <message>
        <source>The library cannot use {0} ({1}): check the free space and the permissions, and that no other program has it open.</source>
        <translation>库无法使用 {0}（{1}）：请检查空间和权限，并确认没有其他程序打开它。</translation>
    </message>
    <message>
        <source>Its chat template is in Ollama&apos;s own format: to talk to it, download it from the hub.</source>
        <translation>它的聊天模板是 Ollama 自有格式：要与它对话，请从 Hub 下载。</translation>
    </message>
    <message>
        <source>{0} needs a LoRA adapter: add {1} in the settings of its base model.</source>
        <translation>{0} 需要 LoRA 适配器：请在其基础模型的设置中添加 {1}。</translation>
    </message>
    <message>
        <source>Several models there are {0}: give one of {1} as the quant.</source>
        <translation>那里有多个 {0} 模型：请从 {1} 中选一个作为量化。</translation>
    </message>
    <message>
        <source>The nearest model that it runs is {0}, at {1}.</source>
        <translation>最接近的可运行模型是 {0}，位于 {1}。</translation>
    </message>
    <message>
        <source>It has no chat template, so it can be measured but not talked to.</source>
        <translation>它没有聊天模板，因此可以测速，但不能对话。</translation>
    </message>
    <message>
        <source>{0} has the architecture {1}, which Arclight cannot run.</source>
        <translation>{0} 的架构是 {1}，Arclight 无法运行。</translation>
    </message>
    <message>
        <source>{0} is the {1} of {2}: choose that file.</source>
        <translation>{0} 是 {2} 的{1}：请选择那个文件。</translation>
    </message>
    <message>
        <source>It comes without its {0}.</source>
        <translation>它不带{0}。</translation>
    </message>
    <message>
        <source>{0} has no {1}: choose the quant from {2}.</source>
        <translation>{0} 没有 {1}：请从 {2} 中选择量化。</translation>
    </message>
    <message>
        <source>{0} holds no model as GGUF or safetensors: choose another.</source>
        <translation>{0} 中没有 GGUF 或 safetensors 模型：请另选。</translation>
    </message>
    <message>
        <source>{0} lacks {1}: choose another quant.</source>
        <translation>{0} 缺少 {1}：请选择其他量化。</translation>
    </message>
    <message>
        <source>The hub&apos;s {0} is not the file that Arclight knows: to take it all the same, ask for {1}@main.</source>
        <translation>Hub 上的 {0} 不是 Arclight 已知的文件：如仍要下载，请使用 {1}@main。</translation>
    </message>
    <message>
        <source>This model needs {0} GiB more in {1}, and {2} GiB are free: make room, or choose a library folder on another drive.</source>
        <translation>此模型在 {1} 还需要 {0} GiB，而可用空间为 {2} GiB：请腾出空间，或选择其他磁盘上的库文件夹。</translation>
    </message>
    <message>
        <source>{0} arrived damaged twice, by the hub&apos;s own size and checksum: try again later or on another network.</source>
        <translation>按 Hub 给出的大小和校验和，{0} 两次下载均已损坏：请稍后或换个网络重试。</translation>
    </message>
    <message>
        <source>Arclight met a fault ({0}): please report it, with {1}.</source>
        <translation>Arclight 出现故障（{0}）：请附上 {1} 进行报告。</translation>
    </message>
    <message>
        <source>Explain at length how a lighthouse works.</source>
        <translation>详细解释灯塔的工作原理。</translation>
    </message>
    <message>
        <source>The model is not loaded, so nothing was measured.</source>
        <translation>模型未加载，因此没有测量。</translation>
    </message>
    <message>
        <source>Nothing was measured.</source>
        <translation>没有测到结果。</translation>
    </message>
    <message>
        <source>Choose a smaller quant or a smaller model: there is then less to read for each token.</source>
        <translation>请选择更小的量化或模型：每个词元要读取的内容会更少。</translation>
    </message>
    <message>
        <source>Raise its ceiling, or switch it off.</source>
        <translation>请调高其上限，或将其关闭。</translation>
    </message>
    <message>
        <source>The model rests for {0} of the time.</source>
        <translation>模型有 {0} 的时间在休息。</translation>
    </message>
    <message>
        <source>It is at {0} °C.</source>
        <translation>当前为 {0} °C。</translation>
    </message>
    <message>
        <source>{0} has lowered its clock to keep cool.</source>
        <translation>{0} 为了降温已降低频率。</translation>
    </message>
    <message>
        <source>Give the card more air: clear its dust, and raise its fan curve or the case&apos;s.</source>
        <translation>请改善显卡散热：清理灰尘，并调高显卡或机箱的风扇曲线。</translation>
    </message>
    <message>
        <source>RAM is full, and the system reads {0} MB/s back from swap.</source>
        <translation>内存已满，系统正以 {0} MB/s 从交换区读回数据。</translation>
    </message>
    <message>
        <source>Close other programs, or choose a smaller model.</source>
        <translation>请关闭其他程序，或选择更小的模型。</translation>
    </message>
    <message>
        <source>{0} of the experts picked are in VRAM.</source>
        <translation>被选中的专家有 {0} 在显存中。</translation>
    </message>
    <message>
        <source>{0} of the time goes on waiting for reads from the model&apos;s file.</source>
        <translation>{0} 的时间用于等待读取模型文件。</translation>
    </message>
    <message>
        <source>{0} of the time goes on waiting for experts to cross the link.</source>
        <translation>{0} 的时间用于等待专家通过链路传输。</translation>
    </message>
    <message>
        <source>{0} of the time goes on waiting for experts that the CPU computes.</source>
        <translation>{0} 的时间用于等待 CPU 计算的专家。</translation>
    </message>
    <message>
        <source>{0} of the time goes on waiting for the other card.</source>
        <translation>{0} 的时间用于等待另一张显卡。</translation>
    </message>
    <message>
        <source>The CPU runs {0} of {1} layers, which VRAM cannot hold.</source>
        <translation>{1} 层中有 {0} 层放不进显存，由 CPU 运行。</translation>
    </message>
    <message>
        <source>They take {0} of the time.</source>
        <translation>它们占用 {0} 的时间。</translation>
    </message>
    <message>
        <source>The model has to share the processor with other programs.</source>
        <translation>模型必须与其他程序共用处理器。</translation>
    </message>
    <message>
        <source>The largest stage is {0}, at {1}.</source>
        <translation>耗时最多的阶段是 {0}，占 {1}。</translation>
    </message>
    <message>
        <source>Start a new conversation: each token attends to {0} others.</source>
        <translation>请开始新对话：每个词元都要关注另外 {0} 个。</translation>
    </message>
    <message>
        <source>If the card&apos;s cooling and supply allow it, raise its power limit.</source>
        <translation>若散热和电源允许，请提高显卡的功耗上限。</translation>
    </message>
    <message>
        <source>{0} is held at its power limit.</source>
        <translation>{0} 已达功耗上限。</translation>
    </message>
    <message>
        <source>Choose a smaller model, or one with experts, which computes less for each token.</source>
        <translation>请选择更小的模型，或每个词元计算量更少的专家模型。</translation>
    </message>
    <message>
        <source>Each step reads {0} of weights, at {1} GB/s: {2} of what the {3} delivered when the model was loaded.</source>
        <translation>每一步以 {1} GB/s 读取 {0} 权重：为加载模型时 {3} 实测带宽的 {2}。</translation>
    </message>
    <message>
        <source>Close the other programs that are using {0}% of the processor.</source>
        <translation>请关闭占用 {0}% 处理器的其他程序。</translation>
    </message>
    <message>
        <source>Switch on Resizable BAR and Above 4G Decoding in the PC&apos;s firmware.</source>
        <translation>请在电脑固件中开启 Resizable BAR 和 Above 4G Decoding。</translation>
    </message>
    <message>
        <source>Move {0} to a wider slot: it has {1} of its {2} PCIe lanes.</source>
        <translation>请把 {0} 插到更宽的插槽：它的 {2} 条 PCIe 通道只用上了 {1} 条。</translation>
    </message>
    <message>
        <source>If the model fits on one card, choose that one in Settings.</source>
        <translation>若模型能放进一张显卡，请在设置中选择它。</translation>
    </message>
    <message>
        <source>Choose a smaller quant, so that more of the model fits in VRAM.</source>
        <translation>请选择更小的量化，让更多部分放进显存。</translation>
    </message>
    <message>
        <source>Close the programs that hold {0} of VRAM, and reload the model.</source>
        <translation>请关闭占用 {0} 显存的程序，然后重新加载模型。</translation>
    </message>
    <message>
        <source>Shorten the context in Settings: it holds {0} of VRAM.</source>
        <translation>请在设置中缩短上下文：它占用 {0} 显存。</translation>
    </message>
    <message>
        <source>Half is {0} tokens.</source>
        <translation>一半是 {0} 个词元。</translation>
    </message>
    <message>
        <source>Move the model&apos;s file to a faster disk, such as an NVMe drive.</source>
        <translation>请把模型文件移到更快的磁盘，例如 NVMe 硬盘。</translation>
    </message>
    <message>
        <source>Choose a quant that is {0} smaller, or free or add that much RAM.</source>
        <translation>请选择小 {0} 的量化，或释放、增加这么多内存。</translation>
    </message>
    <message>
        <source>Choose {0} as the device in Settings.</source>
        <translation>请在设置中选择 {0} 作为设备。</translation>
    </message>
    <message>
        <source>If it is not offered, the diagnostics say why.</source>
        <translation>若列表中没有，诊断会说明原因。</translation>
    </message>
    <message>
        <source>Set Draft tokens back to automatic in Settings: a step can then give several tokens.</source>
        <translation>请在设置中把草稿词元改回自动：这样一步可以生成多个词元。</translation>
    </message>
    <message>
        <source>The key has characters that no key has: copy it again.</source>
        <translation>密钥含有无效字符：请重新复制。</translation>
    </message>
    <message>
        <source>{0} refused the request ({1}): check its key.</source>
        <translation>{0} 拒绝了请求（{1}）：请检查密钥。</translation>
    </message>
    <message>
        <source>{0} did not answer in time: check that it is running.</source>
        <translation>{0} 未及时响应：请确认它正在运行。</translation>
    </message>
    <message>
        <source>{0} cannot be reached, or has broken off: check its address, and that it runs.</source>
        <translation>无法连接 {0}，或连接已中断：请检查地址并确认它正在运行。</translation>
    </message>
    <message>
        <source>{0} answered: {1}.</source>
        <translation>{0} 回复：{1}。</translation>
    </message>
    <message>
        <source>{0} does not speak OpenAI&apos;s protocol: check its address.</source>
        <translation>{0} 不支持 OpenAI 协议：请检查地址。</translation>
    </message>
    <message>
        <source>{0} has no model to chat with: load one there first.</source>
        <translation>{0} 没有可对话的模型：请先在那里加载一个。</translation>
    </message>
    <message>
        <source>The model made no progress for {0} s{1}: try again, and if it recurs, see what `arclight doctor` says.</source>
        <translation>模型已 {0} 秒没有进展{1}：请重试；若再次出现，请查看 `arclight doctor` 的结果。</translation>
    </message>
    <message>
        <source>Only {0} MiB of RAM was left, so the model was freed before the PC began to swap: close other programs and try again, or choose a smaller model or context.</source>
        <translation>内存仅剩 {0} MiB，模型已在系统开始交换前被释放：请关闭其他程序后重试，或选择更小的模型或上下文。</translation>
    </message>
    <message>
        <source>{0}: the device no longer answers, so Arclight must start again.</source>
        <translation>{0}：设备不再响应，Arclight 必须重新启动。</translation>
    </message>
    <message>
        <source>{0} requests are waiting already: try again in a moment.</source>
        <translation>已有 {0} 个请求在等待：请稍后重试。</translation>
    </message>
    <message>
        <source>No model is loaded: choose one, then try again.</source>
        <translation>没有加载模型：请选择一个后重试。</translation>
    </message>
    <message>
        <source>The list of releases at {0} cannot be read: check the network, or try later.</source>
        <translation>无法读取 {0} 的版本列表：请检查网络或稍后重试。</translation>
    </message>
    <message>
        <source>The model computed NaN or infinity instead of an answer: its file may be damaged, so download it again, or try another device.</source>
        <translation>模型算出了 NaN 或无穷大而非回答：文件可能已损坏，请重新下载或换一个设备。</translation>
    </message>
    <message>
        <source>The prompt has {0} tokens and the context holds {1}: shorten it, or choose a larger context.</source>
        <translation>提示词有 {0} 个词元，而上下文只能容纳 {1} 个：请缩短，或选择更大的上下文。</translation>
    </message>
    <message>
        <source>Input {0} {1}, and this model takes {2} tokens: split it into parts.</source>
        <translation>输入 {0} 过长（{1}），此模型只接受 {2} 个词元：请拆分。</translation>
    </message>
    <message>
        <source>The draft head is left out: its memory does more good as it is used.</source>
        <translation>未使用草稿头：这部分内存另作他用更划算。</translation>
    </message>
    <message>
        <source>All of it fits on {0}.</source>
        <translation>可完整放入 {0}。</translation>
    </message>
    <message>
        <source>It runs on {0}, with {1} read from the disk.</source>
        <translation>在 {0} 上运行；从磁盘读取：{1}。</translation>
    </message>
    <message>
        <source>It runs on the processor, from RAM.</source>
        <translation>在处理器上运行，数据位于内存。</translation>
    </message>
    <message>
        <source>It runs on {0}, with {1}; the rest is in RAM.</source>
        <translation>在 {0} 上运行，{1}；其余在内存中。</translation>
    </message>
    <message>
        <source>With a context of {0} tokens the model needs at least {1} {2}, where there is room for {3}: {4}.</source>
        <translation>上下文为 {0} 个词元时，模型至少需要 {1} {2}，而可用的只有 {3}：{4}。</translation>
    </message>
    <message>
        <source>The context is {0} of the model&apos;s {1} tokens, the largest that runs well here.</source>
        <translation>上下文为 {0} 个词元（模型上限 {1}），是本机能流畅运行的最大值。</translation>
    </message>
    <message>
        <source>The prompt chunk is cut to {0} tokens, to fit.</source>
        <translation>为了放得下，提示词分块已减至 {0} 个词元。</translation>
    </message>
    <message>
        <source>The dense weights and the cache overfill the VRAM, so layers stay in RAM.</source>
        <translation>稠密权重和缓存超出了显存，因此部分层留在内存中。</translation>
    </message>
    <message>
        <source>{0} has no memory of its own, so what it holds counts as RAM.</source>
        <translation>{0} 没有独立内存，其占用计入内存。</translation>
    </message>
    <message>
        <source>The free memory of {0} cannot be read, so the plan goes by its total.</source>
        <translation>无法读取 {0} 的可用内存，因此按总量规划。</translation>
    </message>
    <message>
        <source>{0} of {1} is left for its kernels and for other programs.</source>
        <translation>{1} 留出 {0} 给内核和其他程序。</translation>
    </message>
    <message>
        <source>The cache lies in RAM, with {0} tokens of it in VRAM.</source>
        <translation>缓存位于内存，其中 {0} 个词元在显存中。</translation>
    </message>
    <message>
        <source>{0}, so the processor computes the experts that are not mirrored.</source>
        <translation>{0}，因此未镜像的专家由处理器计算。</translation>
    </message>
    <message>
        <source>{0} is not a picture that Arclight reads: save it as {1} or {2}.</source>
        <translation>Arclight 无法读取图片 {0}：请另存为 {1} 或 {2}。</translation>
    </message>
    <message>
        <source>{0} has {1} × {2} pixels, and the limit is {3} megapixels: scale it down or crop it.</source>
        <translation>{0} 为 {1} × {2} 像素，上限是 {3} 百万像素：请缩小或裁剪。</translation>
    </message>
    <message>
        <source>{0} is not a file: choose a picture.</source>
        <translation>{0} 不是文件：请选择图片。</translation>
    </message>
    <message>
        <source>{0} cannot be read ({1}): check the path.</source>
        <translation>无法读取 {0}（{1}）：请检查路径。</translation>
    </message>
    <message>
        <source>{0} is empty: save or download it again.</source>
        <translation>{0} 是空的：请重新保存或下载。</translation>
    </message>
    <message>
        <source>{0} is over {1} MiB: save it as PNG or JPEG.</source>
        <translation>{0} 超过 {1} MiB：请另存为 PNG 或 JPEG。</translation>
    </message>
    <message>
        <source>{0} reads only text, or has no projector (an mmproj file) beside it: choose a model that sees.</source>
        <translation>{0} 只能读文本，或旁边没有投影器（mmproj 文件）：请选择能看图的模型。</translation>
    </message>
    <message>
        <source>{0} is not a projector for {1}, since {2}: get this model&apos;s own mmproj file, or choose a model that sees.</source>
        <translation>{0} 不是 {1} 的投影器（{2}）：请获取此模型自己的 mmproj 文件，或选择能看图的模型。</translation>
    </message>
    <message>
        <source>{0} was made for {1}, not for {2}: get the mmproj file from this model&apos;s own repository, or insist on this one with --mmproj.</source>
        <translation>{0} 是为 {1} 而非 {2} 制作的：请从此模型的仓库获取 mmproj 文件，或用 --mmproj 强制使用。</translation>
    </message>
    <message>
        <source>No Intel or NVIDIA driver gives readings{0}.</source>
        <translation>没有 Intel 或 NVIDIA 驱动提供读数{0}。</translation>
    </message>
    <message>
        <source>Level Zero, the driver through which Intel&apos;s cards compute, is missing.</source>
        <translation>缺少 Intel 显卡用于计算的 Level Zero 驱动。</translation>
    </message>
    <message>
        <source>Install {0}, then start Arclight again.</source>
        <translation>请安装 {0}，然后重启 Arclight。</translation>
    </message>
    <message>
        <source>No graphics card gives readings.</source>
        <translation>没有显卡提供读数。</translation>
    </message>
    <message>
        <source>If this PC has one, install its driver and start Arclight again: {0} for Intel&apos;s, or NVIDIA&apos;s own.</source>
        <translation>若本机有显卡，请安装驱动后重启 Arclight：Intel 需要 {0}，NVIDIA 需要其官方驱动。</translation>
    </message>
    <message>
        <source>Loading the model…</source>
        <translation>正在加载模型…</translation>
    </message>
    <message>
        <source>{0} reads only text, so the picture was left out.</source>
        <translation>{0} 只能读文本，图片已略去。</translation>
    </message>
    <message>
        <source>{0} reads only text, so the pictures were left out.</source>
        <translation>{0} 只能读文本，图片已略去。</translation>
    </message>
    <message>
        <source>{0} has no text on page {1}.</source>
        <translation>{0} 的第 {1} 页没有文本。</translation>
    </message>
    <message>
        <source>{0} has no text on pages {1}.</source>
        <translation>{0} 的第 {1} 页没有文本。</translation>
    </message>
    <message>
        <source>{0} has a password or copy protection: use an open copy.</source>
        <translation>{0} 有密码或复制保护：请使用未加密的副本。</translation>
    </message>
    <message>
        <source>{0} is damaged: save or fetch it again.</source>
        <translation>{0} 已损坏：请重新保存或获取。</translation>
    </message>
    <message>
        <source>{0} is a projector, with which a model sees pictures: put it beside that model.</source>
        <translation>{0} 是让模型看图的投影器：请把它放在该模型旁边。</translation>
    </message>
    <message>
        <source>{0} is a draft head, which makes a model faster: put it beside that model.</source>
        <translation>{0} 是给模型提速的草稿头：请把它放在该模型旁边。</translation>
    </message>
    <message>
        <source>{0} is a LoRA adapter: add it in the settings of the model that it was trained on.</source>
        <translation>{0} 是 LoRA 适配器：请在训练它所用模型的设置中添加。</translation>
    </message>
    <message>
        <source>{0} holds a vocabulary and no weights: choose the model itself.</source>
        <translation>{0} 只有词表而没有权重：请选择模型本身。</translation>
    </message>
    <message>
        <source>{0} of the experts</source>
        <translation>{0} 的专家</translation>
    </message>
    <message>
        <source>{0} of the experts in VRAM and {1}</source>
        <translation>{1}，另有 {0} 的专家在显存中</translation>
    </message>
    <message>
        <source>libze1 and libze-intel-gpu1</source>
        <translation>libze1 和 libze-intel-gpu1</translation>
    </message>
    <message>
        <source>the Arc graphics driver</source>
        <translation>Arc 显卡驱动</translation>
    </message>
    <message>
        <source>projector</source>
        <translation>投影器</translation>
    </message>
    <message>
        <source>draft head</source>
        <translation>草稿头</translation>
    </message>
    <message>
        <source>the composer</source>
        <translation>输入框</translation>
    </message>
    <message>
        <source>the composer of “{0}”</source>
        <translation>“{0}”的输入框</translation>
    </message>
    <message>
        <source>the message</source>
        <translation>该消息</translation>
    </message>
    <message>
        <source>{0} messages</source>
        <translation>{0} 条消息</translation>
    </message>
    <message>
        <source>the oldest message</source>
        <translation>最早的消息</translation>
    </message>
    <message>
        <source>the {0} oldest messages</source>
        <translation>最早的 {0} 条消息</translation>
    </message>
    <message>
        <source>{0} steps</source>
        <translation>{0} 步</translation>
    </message>
    <message>
        <source>the processor</source>
        <translation>处理器</translation>
    </message>
    <message>
        <source>{0} of the experts in VRAM</source>
        <translation>{0} 的专家在显存中</translation>
    </message>
    <message>
        <source>{0} of {1} layers on the processor</source>
        <translation>{1} 层中有 {0} 层在处理器上</translation>
    </message>
    <message>
        <source>{0} of {1} layers on the processor and {2} of the experts in VRAM</source>
        <translation>{1} 层中有 {0} 层在处理器上，{2} 的专家在显存中</translation>
    </message>
    <message>
        <source>of RAM</source>
        <translation>内存</translation>
    </message>
    <message>
        <source>choose a context of {0} tokens, which fits</source>
        <translation>请选择放得下的 {0} 个词元的上下文</translation>
    </message>
    <message>
        <source>free {0} by closing other programs, or choose a model that much smaller</source>
        <translation>请关闭其他程序以释放 {0}，或选择相应更小的模型</translation>
    </message>
    <message>
        <source>it stopped answering</source>
        <translation>对方停止响应</translation>
    </message>
    <message>
        <source>it could not be reached ({0})</source>
        <translation>无法连接：{0}</translation>
    </message>
    <message>
        <source>the connection broke</source>
        <translation>连接中断</translation>
    </message>
    <message>
        <source>it answered with error {0}</source>
        <translation>错误 {0}</translation>
    </message>
</context>
</TS>
