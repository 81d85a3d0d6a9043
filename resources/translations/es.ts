<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" language="es">
<context>
    <name>Arclight</name>
    <message>
        <source>Load a model first, so that these can hold its context.</source>
        <translation>Carga antes un modelo, para que incluyan su contexto.</translation>
    </message>
    <message>
        <source>Let requests switch models</source>
        <translation>Permitir que las peticiones cambien de modelo</translation>
    </message>
    <message>
        <source>Use Ollama&apos;s port too</source>
        <translation>Usar también el puerto de Ollama</translation>
    </message>
    <message>
        <source>It is on, but has no model to answer with: choose one on the Models page.</source>
        <translation>Está activa, pero no tiene modelo: elige uno en la página Modelos.</translation>
    </message>
    <message>
        <source>None yet. Their prompts are never shown or logged.</source>
        <translation>Aún no hay. Sus prompts nunca se muestran ni se registran.</translation>
    </message>
    <message>
        <source>Serve the API</source>
        <translation>Servir la API</translation>
    </message>
    <message>
        <source>Off. Nothing listens until you switch it on.</source>
        <translation>Apagada. Nada escucha hasta que la actives.</translation>
    </message>
    <message>
        <source>programs on this PC</source>
        <translation>los programas de este PC</translation>
    </message>
    <message>
        <source>the network, with the key</source>
        <translation>la red, con la clave</translation>
    </message>
    <message>
        <source>{0} answers {1}.</source>
        <translation>{0} responde a {1}.</translation>
    </message>
    <message>
        <source>Recent requests</source>
        <translation>Peticiones recientes</translation>
    </message>
    <message>
        <source>Examples and agents</source>
        <translation>Ejemplos y agentes</translation>
    </message>
    <message>
        <source>Copy the {0} address</source>
        <translation>Copiar la dirección de {0}</translation>
    </message>
    <message>
        <source>{0} base URL</source>
        <translation>URL base de {0}</translation>
    </message>
    <message>
        <source>Starting…</source>
        <translation>Iniciando…</translation>
    </message>
    <message>
        <source>It could not start.</source>
        <translation>No se pudo iniciar.</translation>
    </message>
    <message>
        <source>Lets editors, scripts and coding agents use the loaded model.</source>
        <translation>Permite que editores, scripts y agentes usen el modelo cargado.</translation>
    </message>
    <message>
        <source>Settings</source>
        <translation>Ajustes</translation>
    </message>
    <message>
        <source>Make a key</source>
        <translation>Crear una clave</translation>
    </message>
    <message>
        <source>None</source>
        <translation>Ninguno</translation>
    </message>
    <message>
        <source>Time</source>
        <translation>Tiempo</translation>
    </message>
    <message>
        <source>Client</source>
        <translation>Cliente</translation>
    </message>
    <message>
        <source>Request</source>
        <translation>Petición</translation>
    </message>
    <message>
        <source>Result</source>
        <translation>Resultado</translation>
    </message>
    <message>
        <source>Cached</source>
        <translation>En caché</translation>
    </message>
    <message>
        <source>Out</source>
        <translation>Salida</translation>
    </message>
    <message>
        <source>Took</source>
        <translation>Duración</translation>
    </message>
    <message>
        <source>Done</source>
        <translation>Hecho</translation>
    </message>
    <message>
        <source>Called tools</source>
        <translation>Llamó a herramientas</translation>
    </message>
    <message>
        <source>Cut short</source>
        <translation>Cortada</translation>
    </message>
    <message>
        <source>Too long</source>
        <translation>Demasiado larga</translation>
    </message>
    <message>
        <source>Wrong key</source>
        <translation>Clave incorrecta</translation>
    </message>
    <message>
        <source>The API did not start. {0}</source>
        <translation>La API no se inició. {0}</translation>
    </message>
    <message>
        <source> {0} more were left out too.</source>
        <translation> También se omitieron otros {0}.</translation>
    </message>
    <message>
        <source>Left out: {0}{1}</source>
        <translation>Omitido: {0}{1}</translation>
    </message>
    <message>
        <source>This tool has changed since you allowed it.</source>
        <translation>Esta herramienta ha cambiado desde que la permitiste.</translation>
    </message>
    <message>
        <source>Allow once</source>
        <translation>Permitir una vez</translation>
    </message>
    <message>
        <source>For this chat</source>
        <translation>En este chat</translation>
    </message>
    <message>
        <source>Always</source>
        <translation>Siempre</translation>
    </message>
    <message>
        <source>Allowed once</source>
        <translation>Permitida una vez</translation>
    </message>
    <message>
        <source>Allowed for this chat</source>
        <translation>Permitida en este chat</translation>
    </message>
    <message>
        <source>Always allowed</source>
        <translation>Siempre permitida</translation>
    </message>
    <message>
        <source>Edited</source>
        <translation>Editado</translation>
    </message>
    <message>
        <source>Stopped</source>
        <translation>Detenido</translation>
    </message>
    <message>
        <source>Running…</source>
        <translation>Ejecutando…</translation>
    </message>
    <message>
        <source>A call of {0}</source>
        <translation>Una llamada a {0}</translation>
    </message>
    <message>
        <source> Its server says: “{0}”</source>
        <translation> Su servidor dice: «{0}»</translation>
    </message>
    <message>
        <source>The model wants to run {0}, of {1}.{2}</source>
        <translation>El modelo quiere ejecutar {0}, de {1}.{2}</translation>
    </message>
    <message>
        <source>Waits for you</source>
        <translation>Te espera</translation>
    </message>
    <message>
        <source>Arguments</source>
        <translation>Argumentos</translation>
    </message>
    <message>
        <source>Regenerate</source>
        <translation>Regenerar</translation>
    </message>
    <message>
        <source>Show all</source>
        <translation>Mostrar todo</translation>
    </message>
    <message>
        <source>The model got only its start.</source>
        <translation>El modelo solo recibió el principio.</translation>
    </message>
    <message>
        <source>Continue</source>
        <translation>Continuar</translation>
    </message>
    <message>
        <source>Fold the call</source>
        <translation>Plegar la llamada</translation>
    </message>
    <message>
        <source>Unfold the call</source>
        <translation>Desplegar la llamada</translation>
    </message>
    <message>
        <source>Deny</source>
        <translation>Denegar</translation>
    </message>
    <message>
        <source>Default effort</source>
        <translation>Esfuerzo normal</translation>
    </message>
    <message>
        <source>Low effort</source>
        <translation>Esfuerzo bajo</translation>
    </message>
    <message>
        <source>Medium effort</source>
        <translation>Esfuerzo medio</translation>
    </message>
    <message>
        <source>High effort</source>
        <translation>Esfuerzo alto</translation>
    </message>
    <message>
        <source>Low detail</source>
        <translation>Detalle bajo</translation>
    </message>
    <message>
        <source>Standard detail</source>
        <translation>Detalle normal</translation>
    </message>
    <message>
        <source>Full detail</source>
        <translation>Detalle completo</translation>
    </message>
    <message>
        <source>Message, or drop a picture or a file</source>
        <translation>Escribe, o suelta una imagen o un archivo</translation>
    </message>
    <message>
        <source>Message</source>
        <translation>Mensaje</translation>
    </message>
    <message>
        <source>Think</source>
        <translation>Pensar</translation>
    </message>
    <message>
        <source>Reasoning effort</source>
        <translation>Esfuerzo de razonamiento</translation>
    </message>
    <message>
        <source>Picture detail</source>
        <translation>Detalle de la imagen</translation>
    </message>
    <message>
        <source>More detail reads small print better, and takes longer</source>
        <translation>Más detalle lee mejor la letra pequeña, y tarda más</translation>
    </message>
    <message>
        <source>About how many tokens of the model&apos;s context this chat takes</source>
        <translation>Cuántos tokens del contexto ocupa este chat, aproximadamente</translation>
    </message>
    <message>
        <source>Send</source>
        <translation>Enviar</translation>
    </message>
    <message>
        <source>Attach a picture or a file</source>
        <translation>Adjuntar una imagen o un archivo</translation>
    </message>
    <message>
        <source>Attach pictures or documents</source>
        <translation>Adjuntar imágenes o documentos</translation>
    </message>
    <message>
        <source>Message, which goes to {0}</source>
        <translation>Mensaje, que se envía a {0}</translation>
    </message>
    <message>
        <source>That is over {0} characters: paste a part of it.</source>
        <translation>Son más de {0} caracteres: pega solo una parte.</translation>
    </message>
    <message>
        <source>Get a model first</source>
        <translation>Consigue antes un modelo</translation>
    </message>
    <message>
        <source>Stop</source>
        <translation>Detener</translation>
    </message>
    <message>
        <source>Transcript of {0}</source>
        <translation>Transcripción de {0}</translation>
    </message>
    <message>
        <source>Dictation is ready: click the microphone, or hold F8.</source>
        <translation>El dictado está listo: pulsa el micrófono o mantén F8.</translation>
    </message>
    <message>
        <source>No words were heard: check the microphone, or the file.</source>
        <translation>No se oyó ninguna palabra: revisa el micrófono o el archivo.</translation>
    </message>
    <message>
        <source>Dictate</source>
        <translation>Dictar</translation>
    </message>
    <message>
        <source>Get it</source>
        <translation>Obtener</translation>
    </message>
    <message>
        <source>Cancel the dictation</source>
        <translation>Cancelar el dictado</translation>
    </message>
    <message>
        <source>Fetching the speech model…</source>
        <translation>Descargando el modelo de voz…</translation>
    </message>
    <message>
        <source>Dictation</source>
        <translation>Dictado</translation>
    </message>
    <message>
        <source>Transcribing {0}…</source>
        <translation>Transcribiendo {0}…</translation>
    </message>
    <message>
        <source>Transcribing…</source>
        <translation>Transcribiendo…</translation>
    </message>
    <message>
        <source>End the dictation</source>
        <translation>Terminar el dictado</translation>
    </message>
    <message>
        <source>Listening…</source>
        <translation>Escuchando…</translation>
    </message>
    <message>
        <source>Opening the microphone…</source>
        <translation>Abriendo el micrófono…</translation>
    </message>
    <message>
        <source>Dictation needs Whisper ({0}), which then runs on this PC.</source>
        <translation>El dictado necesita Whisper ({0}), que luego funciona en este PC.</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>Cancelar</translation>
    </message>
    <message>
        <source>Edit the message</source>
        <translation>Editar el mensaje</translation>
    </message>
    <message>
        <source>Interrupted</source>
        <translation>Interrumpida</translation>
    </message>
    <message>
        <source>Reached the reply length</source>
        <translation>Alcanzó la longitud máxima</translation>
    </message>
    <message>
        <source>The context is full</source>
        <translation>El contexto está lleno</translation>
    </message>
    <message>
        <source>Model</source>
        <translation>Modelo</translation>
    </message>
    <message>
        <source>Prompt</source>
        <translation>Prompt</translation>
    </message>
    <message>
        <source>Reused</source>
        <translation>Reutilizado</translation>
    </message>
    <message>
        <source>New</source>
        <translation>Nuevo</translation>
    </message>
    <message>
        <source>Reply</source>
        <translation>Respuesta</translation>
    </message>
    <message>
        <source>{0} of the prompt, from the cache</source>
        <translation>{0} del prompt, desde la caché</translation>
    </message>
    <message>
        <source>After {0}</source>
        <translation>Tras {0}</translation>
    </message>
    <message>
        <source>{0} accepted, {1} of {2}</source>
        <translation>{0} aceptados, {1} de {2}</translation>
    </message>
    <message>
        <source>{0}, by the GPU&apos;s {1}</source>
        <translation>{0}, según la GPU ({1})</translation>
    </message>
    <message>
        <source>First token</source>
        <translation>Primer token</translation>
    </message>
    <message>
        <source>Drafts</source>
        <translation>Borradores</translation>
    </message>
    <message>
        <source>Energy</source>
        <translation>Energía</translation>
    </message>
    <message>
        <source>Left out</source>
        <translation>Omitido</translation>
    </message>
    <message>
        <source>{0} to first</source>
        <translation>{0} hasta el primero</translation>
    </message>
    <message>
        <source>, read at {0} tok/s</source>
        <translation>, leídos a {0} tok/s</translation>
    </message>
    <message>
        <source>, written at {0} tok/s</source>
        <translation>, escritos a {0} tok/s</translation>
    </message>
    <message>
        <source>Find in this chat</source>
        <translation>Buscar en este chat</translation>
    </message>
    <message>
        <source>{0} of {1}</source>
        <translation>{0} de {1}</translation>
    </message>
    <message>
        <source>No match</source>
        <translation>Sin coincidencias</translation>
    </message>
    <message>
        <source>Earlier match</source>
        <translation>Coincidencia anterior</translation>
    </message>
    <message>
        <source>Later match</source>
        <translation>Coincidencia siguiente</translation>
    </message>
    <message>
        <source>Close the search</source>
        <translation>Cerrar la búsqueda</translation>
    </message>
    <message>
        <source>Pasted text</source>
        <translation>Texto pegado</translation>
    </message>
    <message>
        <source>Pasted picture</source>
        <translation>Imagen pegada</translation>
    </message>
    <message>
        <source>Only the picture&apos;s address came with that: copy the picture itself and paste it, or save it first.</source>
        <translation>Solo llegó la dirección de la imagen: copia la imagen y pégala, o guárdala antes.</translation>
    </message>
    <message>
        <source>{0} is cut short: copy it again.</source>
        <translation>{0} está incompleto: cópialo de nuevo.</translation>
    </message>
    <message>
        <source>System prompt</source>
        <translation>Prompt del sistema</translation>
    </message>
    <message>
        <source>End the temporary chat</source>
        <translation>Terminar el chat temporal</translation>
    </message>
    <message>
        <source>End the temporary chat. Nothing of it is kept.</source>
        <translation>Terminar el chat temporal. No se guarda nada.</translation>
    </message>
    <message>
        <source>Loading the model</source>
        <translation>Cargando el modelo</translation>
    </message>
    <message>
        <source>Choose a model</source>
        <translation>Elige un modelo</translation>
    </message>
    <message>
        <source>Get more models…</source>
        <translation>Obtener más modelos…</translation>
    </message>
    <message>
        <source>Remote</source>
        <translation>Remoto</translation>
    </message>
    <message>
        <source>Project: {0}</source>
        <translation>Proyecto: {0}</translation>
    </message>
    <message>
        <source>Downloading</source>
        <translation>Descargando</translation>
    </message>
    <message>
        <source>Failed</source>
        <translation>Falló</translation>
    </message>
    <message>
        <source>Paused</source>
        <translation>En pausa</translation>
    </message>
    <message>
        <source>offline</source>
        <translation>sin conexión</translation>
    </message>
    <message>
        <source>Free the GPU</source>
        <translation>Liberar la GPU</translation>
    </message>
    <message>
        <source>Chat settings</source>
        <translation>Ajustes del chat</translation>
    </message>
    <message>
        <source>Show or hide the graphs</source>
        <translation>Mostrar u ocultar las gráficas</translation>
    </message>
    <message>
        <source>Offline: connect its drive, or choose another</source>
        <translation>Sin conexión: conecta su unidad o elige otro</translation>
    </message>
    <message>
        <source>Unload</source>
        <translation>Liberar</translation>
    </message>
    <message>
        <source>Cancel loading</source>
        <translation>Cancelar la carga</translation>
    </message>
    <message>
        <source>Loading</source>
        <translation>Cargando</translation>
    </message>
    <message>
        <source>Not loaded: your next message loads it</source>
        <translation>Sin cargar: tu próximo mensaje lo carga</translation>
    </message>
    <message>
        <source>Pictures</source>
        <translation>Imágenes</translation>
    </message>
    <message>
        <source>A message takes {0} pictures and {1} files: send the rest in the next.</source>
        <translation>Un mensaje admite {0} imágenes y {1} archivos: envía el resto en el siguiente.</translation>
    </message>
    <message>
        <source>Stop reading the file</source>
        <translation>Dejar de leer el archivo</translation>
    </message>
    <message>
        <source>Reading {0}…</source>
        <translation>Leyendo {0}…</translation>
    </message>
    <message>
        <source>Reading the file</source>
        <translation>Leyendo el archivo</translation>
    </message>
    <message>
        <source>Save</source>
        <translation>Guardar</translation>
    </message>
    <message>
        <source>Edit</source>
        <translation>Editar</translation>
    </message>
    <message>
        <source>Delete from here</source>
        <translation>Borrar desde aquí</translation>
    </message>
    <message>
        <source>Text</source>
        <translation>Texto</translation>
    </message>
    <message>
        <source>Thought for {0}</source>
        <translation>Pensó durante {0}</translation>
    </message>
    <message>
        <source>Reasoning</source>
        <translation>Razonamiento</translation>
    </message>
    <message>
        <source>the summary stands for it</source>
        <translation>el resumen lo sustituye</translation>
    </message>
    <message>
        <source>the context is full</source>
        <translation>el contexto está lleno</translation>
    </message>
    <message>
        <source>The model no longer sees what is above: {0}</source>
        <translation>El modelo ya no ve lo anterior: {0}</translation>
    </message>
    <message>
        <source>Your message</source>
        <translation>Tu mensaje</translation>
    </message>
    <message>
        <source>The model&apos;s reply</source>
        <translation>La respuesta del modelo</translation>
    </message>
    <message>
        <source>Previous version</source>
        <translation>Versión anterior</translation>
    </message>
    <message>
        <source>Next version</source>
        <translation>Versión siguiente</translation>
    </message>
    <message>
        <source>Copy</source>
        <translation>Copiar</translation>
    </message>
    <message>
        <source>Thinking · {0} s</source>
        <translation>Pensando · {0} s</translation>
    </message>
    <message>
        <source>Get a reply</source>
        <translation>Pedir respuesta</translation>
    </message>
    <message>
        <source>Statistics</source>
        <translation>Estadísticas</translation>
    </message>
    <message>
        <source>Picture: {0}</source>
        <translation>Imagen: {0}</translation>
    </message>
    <message>
        <source>Picture</source>
        <translation>Imagen</translation>
    </message>
    <message>
        <source>Close</source>
        <translation>Cerrar</translation>
    </message>
    <message>
        <source>{0} characters</source>
        <translation>{0} caracteres</translation>
    </message>
    <message>
        <source>Text of the file</source>
        <translation>Texto del archivo</translation>
    </message>
    <message>
        <source>The first {0} of {1}</source>
        <translation>Los primeros {0} de {1}</translation>
    </message>
    <message>
        <source>File</source>
        <translation>Archivo</translation>
    </message>
    <message>
        <source>Copy the whole text</source>
        <translation>Copiar todo el texto</translation>
    </message>
    <message>
        <source>Close the hint</source>
        <translation>Cerrar el aviso</translation>
    </message>
    <message>
        <source> It gets only the names of the pictures in this chat.</source>
        <translation> Solo recibe los nombres de las imágenes de este chat.</translation>
    </message>
    <message>
        <source>Switch to {0}</source>
        <translation>Cambiar a {0}</translation>
    </message>
    <message>
        <source>Get SmolVLM, which sees ({0})</source>
        <translation>Obtener SmolVLM, que ve ({0})</translation>
    </message>
    <message>
        <source>Put before the system prompt</source>
        <translation>Puesto antes del prompt del sistema</translation>
    </message>
    <message>
        <source>Put before your message</source>
        <translation>Puesto antes de tu mensaje</translation>
    </message>
    <message>
        <source>Sources</source>
        <translation>Fuentes</translation>
    </message>
    <message>
        <source>Text of the source</source>
        <translation>Texto de la fuente</translation>
    </message>
    <message>
        <source>Open the file</source>
        <translation>Abrir el archivo</translation>
    </message>
    <message>
        <source>The files were given whole.</source>
        <translation>Los archivos se entregaron enteros.</translation>
    </message>
    <message>
        <source>Passages were found by search.</source>
        <translation>Los pasajes se hallaron mediante búsqueda.</translation>
    </message>
    <message>
        <source>Copy the text</source>
        <translation>Copiar el texto</translation>
    </message>
    <message>
        <source>Source {0}: {1}</source>
        <translation>Fuente {0}: {1}</translation>
    </message>
    <message>
        <source>What the model was given</source>
        <translation>Lo que recibió el modelo</translation>
    </message>
    <message>
        <source>Exactly as it was sent</source>
        <translation>Tal como se envió</translation>
    </message>
    <message>
        <source>Open its folder</source>
        <translation>Abrir su carpeta</translation>
    </message>
    <message>
        <source>{0}, part {1}</source>
        <translation>{0}, parte {1}</translation>
    </message>
    <message>
        <source>Nothing</source>
        <translation>Nada</translation>
    </message>
    <message>
        <source>The project had neither instructions nor any text.</source>
        <translation>El proyecto no tenía instrucciones ni texto.</translation>
    </message>
    <message>
        <source>{0} cannot be opened: it may have been moved.</source>
        <translation>No se puede abrir {0}: quizá se haya movido.</translation>
    </message>
    <message>
        <source>Conversation</source>
        <translation>Conversación</translation>
    </message>
    <message>
        <source>Go to the end</source>
        <translation>Ir al final</translation>
    </message>
    <message>
        <source>Read as {0}</source>
        <translation>Leído como {0}</translation>
    </message>
    <message>
        <source>File: {0}</source>
        <translation>Archivo: {0}</translation>
    </message>
    <message>
        <source>Reading the picture</source>
        <translation>Leyendo la imagen</translation>
    </message>
    <message>
        <source>Reading…</source>
        <translation>Leyendo…</translation>
    </message>
    <message>
        <source>Show the text of {0}</source>
        <translation>Mostrar el texto de {0}</translation>
    </message>
    <message>
        <source>Remove the picture</source>
        <translation>Quitar la imagen</translation>
    </message>
    <message>
        <source>Remove the file</source>
        <translation>Quitar el archivo</translation>
    </message>
    <message>
        <source>In part</source>
        <translation>En parte</translation>
    </message>
    <message>
        <source>An empty field takes the model&apos;s recommended value, or else Arclight&apos;s.</source>
        <translation>Un campo vacío toma el valor recomendado del modelo, o si no el de Arclight.</translation>
    </message>
    <message>
        <source>Model&apos;s defaults</source>
        <translation>Valores del modelo</translation>
    </message>
    <message>
        <source>Precise</source>
        <translation>Preciso</translation>
    </message>
    <message>
        <source>Creative</source>
        <translation>Creativo</translation>
    </message>
    <message>
        <source>How the model should behave in this chat</source>
        <translation>Cómo debe comportarse el modelo en este chat</translation>
    </message>
    <message>
        <source>Preset</source>
        <translation>Preajuste</translation>
    </message>
    <message>
        <source>Use a preset</source>
        <translation>Usar un preajuste</translation>
    </message>
    <message>
        <source>Delete the preset</source>
        <translation>Borrar el preajuste</translation>
    </message>
    <message>
        <source>Name of a new preset</source>
        <translation>Nombre de un preajuste nuevo</translation>
    </message>
    <message>
        <source>Save as a preset named…</source>
        <translation>Guardar como preajuste llamado…</translation>
    </message>
    <message>
        <source>Apply</source>
        <translation>Aplicar</translation>
    </message>
    <message>
        <source>Sampling</source>
        <translation>Muestreo</translation>
    </message>
    <message>
        <source>Explain</source>
        <translation>Explicar</translation>
    </message>
    <message>
        <source>Code</source>
        <translation>Código</translation>
    </message>
    <message>
        <source>Write</source>
        <translation>Escribir</translation>
    </message>
    <message>
        <source>Explain in a few sentences why the sky is blue.</source>
        <translation>Explica en pocas frases por qué el cielo es azul.</translation>
    </message>
    <message>
        <source>Write a Python function that checks whether a number is prime.</source>
        <translation>Escribe una función de Python que compruebe si un número es primo.</translation>
    </message>
    <message>
        <source>Write a short poem about a lighthouse.</source>
        <translation>Escribe un poema breve sobre un faro.</translation>
    </message>
    <message>
        <source>Get a better model than the starter</source>
        <translation>Obtener un modelo mejor que el inicial</translation>
    </message>
    <message>
        <source>What you send goes to {0}, where this model runs.</source>
        <translation>Lo que envías va a {0}, donde funciona este modelo.</translation>
    </message>
    <message>
        <source>What shall we talk about?</source>
        <translation>¿De qué hablamos?</translation>
    </message>
    <message>
        <source>A temporary chat</source>
        <translation>Un chat temporal</translation>
    </message>
    <message>
        <source>Nothing of it is stored. It goes when you end it, or quit.</source>
        <translation>No se guarda nada. Desaparece cuando lo terminas o sales.</translation>
    </message>
    <message>
        <source>Ask about its files. Answers cite their sources.</source>
        <translation>Pregunta por sus archivos. Las respuestas citan sus fuentes.</translation>
    </message>
    <message>
        <source>Everything you write stays on this PC.</source>
        <translation>Todo lo que escribes se queda en este PC.</translation>
    </message>
    <message>
        <source>Welcome to Arclight</source>
        <translation>Te damos la bienvenida a Arclight</translation>
    </message>
    <message>
        <source>Chat with language models that run on your own PC.</source>
        <translation>Conversa con modelos de lenguaje que funcionan en tu propio PC.</translation>
    </message>
    <message>
        <source>Pick one from the menu above, and then ask away.</source>
        <translation>Elige uno en el menú de arriba, y pregunta.</translation>
    </message>
    <message>
        <source>Both read your latest conversations, and the smaller one&apos;s choice of each next token is checked against the larger one&apos;s. Other replies wait meanwhile.</source>
        <translation>Ambos leen tus últimas conversaciones, y cada token que elige el menor se coteja con el del mayor. Las demás respuestas esperan mientras tanto.</translation>
    </message>
    <message>
        <source>Choose two quants of one model to measure how often they pick the same token.</source>
        <translation>Elige dos cuantizaciones de un modelo para medir cuántas veces eligen el mismo token.</translation>
    </message>
    <message>
        <source>Measure</source>
        <translation>Medir</translation>
    </message>
    <message>
        <source>Progress of the measurement</source>
        <translation>Progreso de la medición</translation>
    </message>
    <message>
        <source>What does the smaller quant lose?</source>
        <translation>¿Qué pierde la cuantización menor?</translation>
    </message>
    <message>
        <source>There is no conversation to measure on yet: have a chat first.</source>
        <translation>Aún no hay conversaciones con las que medir: chatea primero.</translation>
    </message>
    <message>
        <source>Mean KL divergence: {0}. {1}</source>
        <translation>Divergencia KL media: {0}. {1}</translation>
    </message>
    <message>
        <source>It takes two models to compare: get another on the Models page.</source>
        <translation>Hacen falta dos modelos: consigue otro en la página Modelos.</translation>
    </message>
    <message>
        <source>Prompt for both</source>
        <translation>Prompt para ambos</translation>
    </message>
    <message>
        <source>Ask both</source>
        <translation>Pregunta a ambos</translation>
    </message>
    <message>
        <source>Send to both</source>
        <translation>Enviar a ambos</translation>
    </message>
    <message>
        <source>Remote: {0}</source>
        <translation>Remoto: {0}</translation>
    </message>
    <message>
        <source>First model</source>
        <translation>Primer modelo</translation>
    </message>
    <message>
        <source>Second model</source>
        <translation>Segundo modelo</translation>
    </message>
    <message>
        <source>Stop both</source>
        <translation>Detener ambos</translation>
    </message>
    <message>
        <source>Compare</source>
        <translation>Comparar</translation>
    </message>
    <message>
        <source>Its reply will appear here.</source>
        <translation>Su respuesta aparecerá aquí.</translation>
    </message>
    <message>
        <source>Loading… {0}</source>
        <translation>Cargando… {0}</translation>
    </message>
    <message>
        <source>Writing…</source>
        <translation>Escribiendo…</translation>
    </message>
    <message>
        <source>Reading the prompt…</source>
        <translation>Leyendo el prompt…</translation>
    </message>
    <message>
        <source>No reading of energy</source>
        <translation>Sin dato de energía</translation>
    </message>
    <message>
        <source>Waiting for its turn…</source>
        <translation>Esperando su turno…</translation>
    </message>
    <message>
        <source>JSON, with every branch (*.json)</source>
        <translation>JSON, con todas las ramas (*.json)</translation>
    </message>
    <message>
        <source>Pinned</source>
        <translation>Fijado</translation>
    </message>
    <message>
        <source>Conversations</source>
        <translation>Conversaciones</translation>
    </message>
    <message>
        <source>More</source>
        <translation>Más</translation>
    </message>
    <message>
        <source>Rename</source>
        <translation>Renombrar</translation>
    </message>
    <message>
        <source>Export…</source>
        <translation>Exportar…</translation>
    </message>
    <message>
        <source>Delete</source>
        <translation>Borrar</translation>
    </message>
    <message>
        <source>Export</source>
        <translation>Exportar</translation>
    </message>
    <message>
        <source>Today</source>
        <translation>Hoy</translation>
    </message>
    <message>
        <source>Unpin</source>
        <translation>Dejar de fijar</translation>
    </message>
    <message>
        <source>Pin</source>
        <translation>Fijar</translation>
    </message>
    <message>
        <source>Move to</source>
        <translation>Mover a</translation>
    </message>
    <message>
        <source>Yesterday</source>
        <translation>Ayer</translation>
    </message>
    <message>
        <source>Last 7 days</source>
        <translation>Últimos 7 días</translation>
    </message>
    <message>
        <source>No project</source>
        <translation>Sin proyecto</translation>
    </message>
    <message>
        <source>Results</source>
        <translation>Resultados</translation>
    </message>
    <message>
        <source>A reply is being written</source>
        <translation>Se está escribiendo una respuesta</translation>
    </message>
    <message>
        <source>While the API is on</source>
        <translation>Con la API activa</translation>
    </message>
    <message>
        <source>Never</source>
        <translation>Nunca</translation>
    </message>
    <message>
        <source>Closing the window then leaves Arclight running.</source>
        <translation>Así Arclight sigue funcionando al cerrar la ventana.</translation>
    </message>
    <message>
        <source>This is Arclight {0}.</source>
        <translation>Esto es Arclight {0}.</translation>
    </message>
    <message>
        <source>Stay in the tray</source>
        <translation>Seguir en la bandeja</translation>
    </message>
    <message>
        <source>This desktop has no tray, so closing the window ends Arclight.</source>
        <translation>Este escritorio no tiene bandeja, así que cerrar la ventana termina Arclight.</translation>
    </message>
    <message>
        <source>Start at login</source>
        <translation>Abrir al iniciar sesión</translation>
    </message>
    <message>
        <source>In the tray, without the window.</source>
        <translation>En la bandeja, sin la ventana.</translation>
    </message>
    <message>
        <source>Notifications</source>
        <translation>Notificaciones</translation>
    </message>
    <message>
        <source>When a long reply or a download ends while you are elsewhere.</source>
        <translation>Cuando acaba una respuesta larga o una descarga mientras estás en otra parte.</translation>
    </message>
    <message>
        <source>Updates</source>
        <translation>Actualizaciones</translation>
    </message>
    <message>
        <source>Check once a day</source>
        <translation>Buscar una vez al día</translation>
    </message>
    <message>
        <source>It reads the list of releases, and sends nothing about you.</source>
        <translation>Lee la lista de versiones, y no envía nada sobre ti.</translation>
    </message>
    <message>
        <source>Check for updates</source>
        <translation>Buscar actualizaciones</translation>
    </message>
    <message>
        <source>Tests each device and measures the chosen model, which is unloaded meanwhile. A first run can take minutes. The report holds none of your conversations.</source>
        <translation>Prueba cada dispositivo y mide el modelo elegido, que se libera mientras tanto. La primera vez puede tardar minutos. El informe no contiene tus conversaciones.</translation>
    </message>
    <message>
        <source>Run diagnostics</source>
        <translation>Ejecutar el diagnóstico</translation>
    </message>
    <message>
        <source>Picture device</source>
        <translation>Dispositivo para imágenes</translation>
    </message>
    <message>
        <source>Where pictures are read. Auto takes the graphics card if it has memory to spare.</source>
        <translation>Dónde se leen las imágenes. «Auto» usa la tarjeta gráfica si le sobra memoria.</translation>
    </message>
    <message>
        <source>Quick also on a card that holds only part of it</source>
        <translation>Rápido aunque la tarjeta solo aloje una parte</translation>
    </message>
    <message>
        <source>Save the report</source>
        <translation>Guardar el informe</translation>
    </message>
    <message>
        <source>Progress of the diagnostics</source>
        <translation>Progreso del diagnóstico</translation>
    </message>
    <message>
        <source>Report</source>
        <translation>Informe</translation>
    </message>
    <message>
        <source>Check this PC</source>
        <translation>Comprobar este PC</translation>
    </message>
    <message>
        <source>Log of faults</source>
        <translation>Registro de fallos</translation>
    </message>
    <message>
        <source>quiet mode</source>
        <translation>el modo silencioso</translation>
    </message>
    <message>
        <source>heat</source>
        <translation>el calor</translation>
    </message>
    <message>
        <source>the disk</source>
        <translation>el disco</translation>
    </message>
    <message>
        <source>the PCIe link</source>
        <translation>el enlace PCIe</translation>
    </message>
    <message>
        <source>the CPU</source>
        <translation>la CPU</translation>
    </message>
    <message>
        <source>the hand-off between cards</source>
        <translation>el relevo entre tarjetas</translation>
    </message>
    <message>
        <source>VRAM bandwidth</source>
        <translation>el ancho de banda de la VRAM</translation>
    </message>
    <message>
        <source>RAM bandwidth</source>
        <translation>el ancho de banda de la RAM</translation>
    </message>
    <message>
        <source>the conversation&apos;s length</source>
        <translation>la longitud de la conversación</translation>
    </message>
    <message>
        <source>the power limit</source>
        <translation>el límite de potencia</translation>
    </message>
    <message>
        <source>the GPU&apos;s arithmetic</source>
        <translation>el cálculo de la GPU</translation>
    </message>
    <message>
        <source>the CPU&apos;s arithmetic</source>
        <translation>el cálculo de la CPU</translation>
    </message>
    <message>
        <source>All in VRAM</source>
        <translation>Todo en VRAM</translation>
    </message>
    <message>
        <source>All on the GPU</source>
        <translation>Todo en la GPU</translation>
    </message>
    <message>
        <source>Experts in RAM</source>
        <translation>Expertos en RAM</translation>
    </message>
    <message>
        <source>Partly in RAM</source>
        <translation>Parte en RAM</translation>
    </message>
    <message>
        <source>All in RAM</source>
        <translation>Todo en RAM</translation>
    </message>
    <message>
        <source>Partly from disk</source>
        <translation>Parte desde disco</translation>
    </message>
    <message>
        <source>Does not fit</source>
        <translation>No cabe</translation>
    </message>
    <message>
        <source>A request that names another model of the library has it loaded.</source>
        <translation>Si una petición nombra otro modelo de la biblioteca, se carga.</translation>
    </message>
    <message>
        <source>Also listen on port 11434, where Ollama&apos;s apps look for it.</source>
        <translation>Escuchar también en el puerto 11434, donde buscan las apps de Ollama.</translation>
    </message>
    <message>
        <source>Memory temperature</source>
        <translation>Temperatura de la memoria</translation>
    </message>
    <message>
        <source>Fan</source>
        <translation>Ventilador</translation>
    </message>
    <message>
        <source>Disk reading</source>
        <translation>Lectura de disco</translation>
    </message>
    <message>
        <source>Disk writing</source>
        <translation>Escritura de disco</translation>
    </message>
    <message>
        <source>Another token need not be a wrong one: it may be only another wording.</source>
        <translation>Otro token no tiene por qué ser un error: puede ser solo otra redacción.</translation>
    </message>
    <message>
        <source>Two models answer one prompt. Nothing is stored.</source>
        <translation>Dos modelos responden a un mismo prompt. No se guarda nada.</translation>
    </message>
    <message>
        <source>Each has a card of its own, so they answer at once.</source>
        <translation>Cada uno tiene su tarjeta, así que responden a la vez.</translation>
    </message>
    <message>
        <source>Both are loaded. They share the hardware, so they take turns: at once, each one&apos;s speed and energy would be false.</source>
        <translation>Ambos están cargados. Comparten el hardware, así que se turnan: a la vez, su velocidad y su energía serían falsas.</translation>
    </message>
    <message>
        <source>They do not both fit, so they are loaded in turn.</source>
        <translation>No caben los dos, así que se cargan por turnos.</translation>
    </message>
    <message>
        <source>This copy cannot check for updates: look for them where you got it.</source>
        <translation>Esta copia no puede buscar actualizaciones: búscalas donde la conseguiste.</translation>
    </message>
    <message>
        <source>The same tests, and a two-minute benchmark on models that Arclight makes itself, so that PCs can be compared. Nothing in the report names you, and nothing is sent.</source>
        <translation>Las mismas pruebas, y una medición de dos minutos con modelos que crea el propio Arclight, para poder comparar equipos. Nada del informe te identifica, y no se envía nada.</translation>
    </message>
    <message>
        <source>Copy the report</source>
        <translation>Copiar el informe</translation>
    </message>
    <message>
        <source>Report to share</source>
        <translation>Informe para compartir</translation>
    </message>
    <message>
        <source>Run the benchmark</source>
        <translation>Ejecutar la medición</translation>
    </message>
    <message>
        <source>{0}. It holds none of your text.</source>
        <translation>{0}. No contiene ningún texto tuyo.</translation>
    </message>
    <message>
        <source>Open the log</source>
        <translation>Abrir el registro</translation>
    </message>
    <message>
        <source>Diagnostics</source>
        <translation>Diagnóstico</translation>
    </message>
    <message>
        <source>No fault has been logged.</source>
        <translation>No se ha registrado ningún fallo.</translation>
    </message>
    <message>
        <source>Saved as {0}.</source>
        <translation>Guardado como {0}.</translation>
    </message>
    <message>
        <source>It cannot be saved ({0}): choose another folder.</source>
        <translation>No se puede guardar ({0}): elige otra carpeta.</translation>
    </message>
    <message>
        <source>1 token</source>
        <translation>1 token</translation>
    </message>
    <message>
        <source>{0} tokens</source>
        <translation>{0} tokens</translation>
    </message>
    <message>
        <source>1 file</source>
        <translation>1 archivo</translation>
    </message>
    <message>
        <source>{0} files</source>
        <translation>{0} archivos</translation>
    </message>
    <message>
        <source>{0} cannot be read ({1}): check its drive.</source>
        <translation>No se puede leer {0} ({1}): revisa su unidad.</translation>
    </message>
    <message>
        <source>Small GGUF files that were trained on this model, and change it.</source>
        <translation>Pequeños archivos GGUF entrenados sobre este modelo, que lo modifican.</translation>
    </message>
    <message>
        <source>Add an adapter</source>
        <translation>Añadir un adaptador</translation>
    </message>
    <message>
        <source>LoRA adapters</source>
        <translation>Adaptadores LoRA</translation>
    </message>
    <message>
        <source>GGUF files (*.gguf)</source>
        <translation>Archivos GGUF (*.gguf)</translation>
    </message>
    <message>
        <source>Scale of {0}</source>
        <translation>Escala de {0}</translation>
    </message>
    <message>
        <source>Scale</source>
        <translation>Escala</translation>
    </message>
    <message>
        <source>Looking at its files…</source>
        <translation>Examinando sus archivos…</translation>
    </message>
    <message>
        <source>Waiting for another Arclight, which is fetching the same files</source>
        <translation>Esperando a otro Arclight, que descarga los mismos archivos</translation>
    </message>
    <message>
        <source>Checking what is here already</source>
        <translation>Comprobando lo que ya hay</translation>
    </message>
    <message>
        <source>Converting</source>
        <translation>Convirtiendo</translation>
    </message>
    <message>
        <source> of {0}</source>
        <translation> de {0}</translation>
    </message>
    <message>
        <source>{0} s left</source>
        <translation>quedan {0} s</translation>
    </message>
    <message>
        <source>{0} h {1} min left</source>
        <translation>quedan {0} h {1} min</translation>
    </message>
    <message>
        <source>{0} min left</source>
        <translation>quedan {0} min</translation>
    </message>
    <message>
        <source>Progress of {0}</source>
        <translation>Progreso de {0}</translation>
    </message>
    <message>
        <source>The {0} that have come so far are deleted.</source>
        <translation>Se borran los {0} recibidos hasta ahora.</translation>
    </message>
    <message>
        <source>Cancel {0}?</source>
        <translation>¿Cancelar {0}?</translation>
    </message>
    <message>
        <source>Waiting for the hub, to go on by itself · {0}</source>
        <translation>Esperando al hub, para seguir solo · {0}</translation>
    </message>
    <message>
        <source>The hub limits requests. Going on in {0} s</source>
        <translation>El hub limita las peticiones. Se sigue en {0} s</translation>
    </message>
    <message>
        <source>Cancel it</source>
        <translation>Sí, cancelar</translation>
    </message>
    <message>
        <source>Try again</source>
        <translation>Reintentar</translation>
    </message>
    <message>
        <source>Give a token</source>
        <translation>Indicar un token</translation>
    </message>
    <message>
        <source>Resume</source>
        <translation>Reanudar</translation>
    </message>
    <message>
        <source>Pause</source>
        <translation>Pausar</translation>
    </message>
    <message>
        <source>Reload with these settings</source>
        <translation>Recargar con estos ajustes</translation>
    </message>
    <message>
        <source>Show all settings</source>
        <translation>Mostrar todos los ajustes</translation>
    </message>
    <message>
        <source>Memory plan</source>
        <translation>Plan de memoria</translation>
    </message>
    <message>
        <source>Settings for this model</source>
        <translation>Ajustes de este modelo</translation>
    </message>
    <message>
        <source>They are remembered, and go over those of the Settings page.</source>
        <translation>Se recuerdan, y prevalecen sobre los de la página Ajustes.</translation>
    </message>
    <message>
        <source>Automatic</source>
        <translation>Automático</translation>
    </message>
    <message>
        <source>As in Settings</source>
        <translation>Como en Ajustes</translation>
    </message>
    <message>
        <source>{0}, {1}: tiny and quick</source>
        <translation>{0}, {1}: diminuto y rápido</translation>
    </message>
    <message>
        <source>Get the starter model</source>
        <translation>Obtener el modelo inicial</translation>
    </message>
    <message>
        <source>You have {0} models already</source>
        <translation>Ya tienes {0} modelos</translation>
    </message>
    <message>
        <source>You have a model already</source>
        <translation>Ya tienes un modelo</translation>
    </message>
    <message>
        <source>Browse all models</source>
        <translation>Ver todos los modelos</translation>
    </message>
    <message>
        <source>Add a GGUF file</source>
        <translation>Añadir un archivo GGUF</translation>
    </message>
    <message>
        <source>Try it in a minute</source>
        <translation>Pruébalo en un minuto</translation>
    </message>
    <message>
        <source> and </source>
        <translation> y </translation>
    </message>
    <message>
        <source>From {0}</source>
        <translation>De {0}</translation>
    </message>
    <message>
        <source>Use them</source>
        <translation>Usarlos</translation>
    </message>
    <message>
        <source>Use it</source>
        <translation>Usarlo</translation>
    </message>
    <message>
        <source>Looking at this PC…</source>
        <translation>Examinando este PC…</translation>
    </message>
    <message>
        <source>Search for any model in GGUF format, or paste a repository&apos;s name or link. Arclight reads a model&apos;s header first, so you learn whether it runs here before you download it.</source>
        <translation>Busca cualquier modelo en formato GGUF, o pega el nombre o enlace de un repositorio. Arclight lee antes su cabecera, así sabes si funciona aquí antes de descargarlo.</translation>
    </message>
    <message>
        <source>{0} · {1} downloads last month · {2} likes</source>
        <translation>{0} · {1} descargas el último mes · {2} me gusta</translation>
    </message>
    <message>
        <source>Search the hub</source>
        <translation>Buscar en el hub</translation>
    </message>
    <message>
        <source>Search</source>
        <translation>Buscar</translation>
    </message>
    <message>
        <source>Looking at {0}…</source>
        <translation>Examinando {0}…</translation>
    </message>
    <message>
        <source>Licence: {0}</source>
        <translation>Licencia: {0}</translation>
    </message>
    <message>
        <source>No licence stated</source>
        <translation>Sin licencia indicada</translation>
    </message>
    <message>
        <source>with {0}</source>
        <translation>con {0}</translation>
    </message>
    <message>
        <source>Will it fit?</source>
        <translation>¿Cabrá?</translation>
    </message>
    <message>
        <source>A few words, owner/name, or a link</source>
        <translation>Unas palabras, autor/nombre o un enlace</translation>
    </message>
    <message>
        <source>See files</source>
        <translation>Ver archivos</translation>
    </message>
    <message>
        <source>converted on this PC</source>
        <translation>convertido en este PC</translation>
    </message>
    <message>
        <source>Checking…</source>
        <translation>Comprobando…</translation>
    </message>
    <message>
        <source>Nothing in GGUF format has those words: try fewer.</source>
        <translation>Nada en formato GGUF tiene esas palabras: prueba con menos.</translation>
    </message>
    <message>
        <source>Back to the results</source>
        <translation>Volver a los resultados</translation>
    </message>
    <message>
        <source>That link does not lead to a model on Hugging Face.</source>
        <translation>Ese enlace no lleva a un modelo de Hugging Face.</translation>
    </message>
    <message>
        <source>Searching…</source>
        <translation>Buscando…</translation>
    </message>
    <message>
        <source>Projects and the API load it when they need it, beside the chat model.</source>
        <translation>Los proyectos y la API lo cargan cuando hace falta, junto al modelo de chat.</translation>
    </message>
    <message>
        <source>Its file is not there: connect the drive that holds it.</source>
        <translation>Falta su archivo: conecta la unidad que lo contiene.</translation>
    </message>
    <message>
        <source>After 5 minutes</source>
        <translation>Tras 5 minutos</translation>
    </message>
    <message>
        <source>After 15 minutes</source>
        <translation>Tras 15 minutos</translation>
    </message>
    <message>
        <source>After an hour</source>
        <translation>Tras una hora</translation>
    </message>
    <message>
        <source>Oldest first</source>
        <translation>Más antiguos primero</translation>
    </message>
    <message>
        <source>By name</source>
        <translation>Por nombre</translation>
    </message>
    <message>
        <source>Largest first</source>
        <translation>Mayores primero</translation>
    </message>
    <message>
        <source>Smallest first</source>
        <translation>Menores primero</translation>
    </message>
    <message>
        <source>Filter the models</source>
        <translation>Filtrar los modelos</translation>
    </message>
    <message>
        <source>Order of the models</source>
        <translation>Orden de los modelos</translation>
    </message>
    <message>
        <source>Reset</source>
        <translation>Restablecer</translation>
    </message>
    <message>
        <source>Add</source>
        <translation>Añadir</translation>
    </message>
    <message>
        <source>Unload when idle</source>
        <translation>Liberar si está inactivo</translation>
    </message>
    <message>
        <source>Load</source>
        <translation>Cargar</translation>
    </message>
    <message>
        <source>Memory plan and settings</source>
        <translation>Plan de memoria y ajustes</translation>
    </message>
    <message>
        <source>The file stays where it is.</source>
        <translation>El archivo se queda donde está.</translation>
    </message>
    <message>
        <source>Remove {0}?</source>
        <translation>¿Quitar {0}?</translation>
    </message>
    <message>
        <source>Remove</source>
        <translation>Quitar</translation>
    </message>
    <message>
        <source>Filter by name, quant or ability</source>
        <translation>Filtrar por nombre, cuantización o capacidad</translation>
    </message>
    <message>
        <source>Storage and memory</source>
        <translation>Almacenamiento y memoria</translation>
    </message>
    <message>
        <source>No models yet. Download one, or drop a GGUF file or a folder on this window.</source>
        <translation>Aún no hay modelos. Descarga uno, o suelta un archivo GGUF o una carpeta en esta ventana.</translation>
    </message>
    <message>
        <source>Found in other programs</source>
        <translation>Encontrados en otros programas</translation>
    </message>
    <message>
        <source>{0} that Arclight cannot use</source>
        <translation>{0} que Arclight no puede usar</translation>
    </message>
    <message>
        <source>Why</source>
        <translation>Por qué</translation>
    </message>
    <message>
        <source>Folder for downloads</source>
        <translation>Carpeta de descargas</translation>
    </message>
    <message>
        <source>Hugging Face token</source>
        <translation>Token de Hugging Face</translation>
    </message>
    <message>
        <source>New downloads go there. The models that you have stay put.</source>
        <translation>Las nuevas descargas van allí. Tus modelos no se mueven.</translation>
    </message>
    <message>
        <source>its drive is absent</source>
        <translation>falta su unidad</translation>
    </message>
    <message>
        <source>{0} free</source>
        <translation>{0} libres</translation>
    </message>
    <message>
        <source>Loaded</source>
        <translation>Cargado</translation>
    </message>
    <message>
        <source>Loading…</source>
        <translation>Cargando…</translation>
    </message>
    <message>
        <source>Offline</source>
        <translation>Sin conexión</translation>
    </message>
    <message>
        <source>This deletes its files ({0}), apart from any that another model needs.</source>
        <translation>Esto borra sus archivos ({0}), salvo los que necesite otro modelo.</translation>
    </message>
    <message>
        <source>If its drive is absent, its files stay there, and Arclight forgets them.</source>
        <translation>Si falta su unidad, los archivos se quedan allí, y Arclight los olvida.</translation>
    </message>
    <message>
        <source>See the catalogue</source>
        <translation>Ver el catálogo</translation>
    </message>
    <message>
        <source>Add all</source>
        <translation>Añadir todos</translation>
    </message>
    <message>
        <source>Change…</source>
        <translation>Cambiar…</translation>
    </message>
    <message>
        <source>Frees the memory. Your next message loads the model again.</source>
        <translation>Libera la memoria. Tu próximo mensaje vuelve a cargar el modelo.</translation>
    </message>
    <message>
        <source>For gated and private models.</source>
        <translation>Para modelos restringidos y privados.</translation>
    </message>
    <message>
        <source>Set…</source>
        <translation>Definir…</translation>
    </message>
    <message>
        <source>For search</source>
        <translation>Para búsquedas</translation>
    </message>
    <message>
        <source>No model has those words.</source>
        <translation>Ningún modelo tiene esas palabras.</translation>
    </message>
    <message>
        <source>Thinks</source>
        <translation>Piensa</translation>
    </message>
    <message>
        <source>Tools</source>
        <translation>Herramientas</translation>
    </message>
    <message>
        <source>Embedding</source>
        <translation>Embedding</translation>
    </message>
    <message>
        <source>Reranker</source>
        <translation>Reordenador</translation>
    </message>
    <message>
        <source>Download</source>
        <translation>Descargar</translation>
    </message>
    <message>
        <source>This model does not fit on this PC.</source>
        <translation>Este modelo no cabe en este PC.</translation>
    </message>
    <message>
        <source>Add models</source>
        <translation>Añadir modelos</translation>
    </message>
    <message>
        <source>GGUF models (*.gguf)</source>
        <translation>Modelos GGUF (*.gguf)</translation>
    </message>
    <message>
        <source>Not now</source>
        <translation>Ahora no</translation>
    </message>
    <message>
        <source>Download anyway</source>
        <translation>Descargar igualmente</translation>
    </message>
    <message>
        <source>Add the models in a folder</source>
        <translation>Añadir los modelos de una carpeta</translation>
    </message>
    <message>
        <source>est. {0} tok/s</source>
        <translation>aprox. {0} tok/s</translation>
    </message>
    <message>
        <source>Queued</source>
        <translation>En cola</translation>
    </message>
    <message>
        <source>Cannot run</source>
        <translation>No funciona</translation>
    </message>
    <message>
        <source>Installed</source>
        <translation>Instalado</translation>
    </message>
    <message>
        <source>In use</source>
        <translation>En uso</translation>
    </message>
    <message>
        <source>Weights</source>
        <translation>Pesos</translation>
    </message>
    <message>
        <source>Experts</source>
        <translation>Expertos</translation>
    </message>
    <message>
        <source>Mirror</source>
        <translation>Espejo</translation>
    </message>
    <message>
        <source>Draft head</source>
        <translation>Cabeza de borrador</translation>
    </message>
    <message>
        <source>Context</source>
        <translation>Contexto</translation>
    </message>
    <message>
        <source>Buffers</source>
        <translation>Búferes</translation>
    </message>
    <message>
        <source>Context of {0}</source>
        <translation>Contexto de {0}</translation>
    </message>
    <message>
        <source> of {0} available</source>
        <translation> de {0} disponibles</translation>
    </message>
    <message>
        <source>The speed is estimated from the bytes that a token reads, without drafts.</source>
        <translation>La velocidad se estima por los bytes que lee un token, sin borradores.</translation>
    </message>
    <message>
        <source>Working it out…</source>
        <translation>Calculando…</translation>
    </message>
    <message>
        <source>Use the models of a bigger machine: another Arclight, llama.cpp&apos;s server or vLLM. A conversation goes to a server only while one of its models is the chosen one.</source>
        <translation>Usa los modelos de una máquina mayor: otro Arclight, el servidor de llama.cpp o vLLM. Una conversación solo va a un servidor mientras uno de sus modelos es el elegido.</translation>
    </message>
    <message>
        <source>Server&apos;s address</source>
        <translation>Dirección del servidor</translation>
    </message>
    <message>
        <source>Server&apos;s key</source>
        <translation>Clave del servidor</translation>
    </message>
    <message>
        <source>Add the server</source>
        <translation>Añadir el servidor</translation>
    </message>
    <message>
        <source>Use</source>
        <translation>Usar</translation>
    </message>
    <message>
        <source>Key, if it has one</source>
        <translation>Clave, si la tiene</translation>
    </message>
    <message>
        <source>Connecting…</source>
        <translation>Conectando…</translation>
    </message>
    <message>
        <source>Refresh</source>
        <translation>Actualizar</translation>
    </message>
    <message>
        <source>Remove the server</source>
        <translation>Quitar el servidor</translation>
    </message>
    <message>
        <source>Not encrypted</source>
        <translation>Sin cifrar</translation>
    </message>
    <message>
        <source>Chosen</source>
        <translation>Elegido</translation>
    </message>
    <message>
        <source>Download {0}</source>
        <translation>Descargar {0}</translation>
    </message>
    <message>
        <source>{0} Licence: {1}.</source>
        <translation>{0} Licencia: {1}.</translation>
    </message>
    <message>
        <source>Recommended</source>
        <translation>Recomendado</translation>
    </message>
    <message>
        <source>Too little disk space</source>
        <translation>Falta espacio en disco</translation>
    </message>
    <message>
        <source>Best for this PC</source>
        <translation>El mejor para este PC</translation>
    </message>
    <message>
        <source>Gated and private models need one. Accept the model&apos;s terms on its page at Hugging Face, and make a token with read access under Settings, Access Tokens. It is kept on this PC and sent to the hub alone. An empty field forgets it.</source>
        <translation>Los modelos restringidos y privados lo necesitan. Acepta las condiciones en la página del modelo en Hugging Face, y crea un token de lectura en Settings, Access Tokens. Se guarda en este PC y solo se envía al hub. Un campo vacío lo borra.</translation>
    </message>
    <message>
        <source>Access token</source>
        <translation>Token de acceso</translation>
    </message>
    <message>
        <source>Token</source>
        <translation>Token</translation>
    </message>
    <message>
        <source>Your Hugging Face token</source>
        <translation>Tu token de Hugging Face</translation>
    </message>
    <message>
        <source>{0} It has started again, with your conversation as it was.</source>
        <translation>{0} Se ha reiniciado, con tu conversación tal como estaba.</translation>
    </message>
    <message>
        <source>There is no display to open the window on: start Arclight from a desktop, or use `arclight chat`.</source>
        <translation>No hay pantalla en la que abrir la ventana: inicia Arclight desde un escritorio, o usa `arclight chat`.</translation>
    </message>
    <message>
        <source>Arclight is already starting or closing: try again in a moment.</source>
        <translation>Arclight ya se está abriendo o cerrando: inténtalo en un momento.</translation>
    </message>
    <message>
        <source>{0} cannot be made ({1}): set ARCLIGHT_HOME to another folder.</source>
        <translation>No se puede crear {0} ({1}): apunta ARCLIGHT_HOME a otra carpeta.</translation>
    </message>
    <message>
        <source>The model has to load again for the changed options to apply.</source>
        <translation>El modelo debe recargarse para aplicar las opciones cambiadas.</translation>
    </message>
    <message>
        <source>Added 1 model.</source>
        <translation>Se añadió 1 modelo.</translation>
    </message>
    <message>
        <source>Added {0} models.</source>
        <translation>Se añadieron {0} modelos.</translation>
    </message>
    <message>
        <source>1 was in the library already.</source>
        <translation>1 ya estaba en la biblioteca.</translation>
    </message>
    <message>
        <source>{0} were in the library already.</source>
        <translation>{0} ya estaban en la biblioteca.</translation>
    </message>
    <message>
        <source>{0} did not load. {1}</source>
        <translation>{0} no se cargó. {1}</translation>
    </message>
    <message>
        <source>Use safe settings</source>
        <translation>Usar ajustes seguros</translation>
    </message>
    <message>
        <source>Reload the model now</source>
        <translation>Recargar el modelo ahora</translation>
    </message>
    <message>
        <source>Previous model</source>
        <translation>Modelo anterior</translation>
    </message>
    <message>
        <source>{0} is ready for search.</source>
        <translation>{0} está listo para búsquedas.</translation>
    </message>
    <message>
        <source>{0} is ready.</source>
        <translation>{0} está listo.</translation>
    </message>
    <message>
        <source>On this PC</source>
        <translation>En este PC</translation>
    </message>
    <message>
        <source>Catalogue</source>
        <translation>Catálogo</translation>
    </message>
    <message>
        <source>Servers</source>
        <translation>Servidores</translation>
    </message>
    <message>
        <source>Add a file</source>
        <translation>Añadir un archivo</translation>
    </message>
    <message>
        <source>Add a folder</source>
        <translation>Añadir una carpeta</translation>
    </message>
    <message>
        <source>Models</source>
        <translation>Modelos</translation>
    </message>
    <message>
        <source>Requests</source>
        <translation>Peticiones</translation>
    </message>
    <message>
        <source>Context (KV) in use</source>
        <translation>Contexto (KV) en uso</translation>
    </message>
    <message>
        <source>Prefix cache hits</source>
        <translation>Aciertos de la caché de prefijos</translation>
    </message>
    <message>
        <source>{0} · {1} to first</source>
        <translation>{0} · {1} hasta el primero</translation>
    </message>
    <message>
        <source>{0} in all, {1}</source>
        <translation>{0} en total, {1}</translation>
    </message>
    <message>
        <source>Writing</source>
        <translation>Escritura</translation>
    </message>
    <message>
        <source>Reading the prompt</source>
        <translation>Lectura del prompt</translation>
    </message>
    <message>
        <source>Drafts accepted</source>
        <translation>Borradores aceptados</translation>
    </message>
    <message>
        <source>Bandwidth reached</source>
        <translation>Ancho de banda alcanzado</translation>
    </message>
    <message>
        <source>{0} of {1} {2}</source>
        <translation>{0} de {1} {2}</translation>
    </message>
    <message>
        <source>{0} running</source>
        <translation>{0} en curso</translation>
    </message>
    <message>
        <source>{0} waiting</source>
        <translation>{0} en espera</translation>
    </message>
    <message>
        <source>blocks</source>
        <translation>bloques</translation>
    </message>
    <message>
        <source>tokens</source>
        <translation>tokens</translation>
    </message>
    <message>
        <source>no prompt has been read</source>
        <translation>no se ha leído ningún prompt</translation>
    </message>
    <message>
        <source>now</source>
        <translation>ahora</translation>
    </message>
    <message>
        <source>none were made</source>
        <translation>no se hizo ninguno</translation>
    </message>
    <message>
        <source>Phase</source>
        <translation>Fase</translation>
    </message>
    <message>
        <source>Stages</source>
        <translation>Etapas</translation>
    </message>
    <message>
        <source>Colours of the layers</source>
        <translation>Colores de las capas</translation>
    </message>
    <message>
        <source>Layers by stage</source>
        <translation>Capas por etapa</translation>
    </message>
    <message>
        <source>Order</source>
        <translation>Orden</translation>
    </message>
    <message>
        <source>Share of the memory&apos;s bandwidth</source>
        <translation>Parte del ancho de banda de la memoria</translation>
    </message>
    <message>
        <source>Limited by {0}</source>
        <translation>Limitado por: {0}</translation>
    </message>
    <message>
        <source>Send a message</source>
        <translation>Envía un mensaje</translation>
    </message>
    <message>
        <source>Load a model and send a message</source>
        <translation>Carga un modelo y envía un mensaje</translation>
    </message>
    <message>
        <source>{0}: this page then says what limits the speed, and what would help most.</source>
        <translation>{0}: esta página dirá qué limita la velocidad, y qué ayudaría más.</translation>
    </message>
    <message>
        <source>{0} for {1}</source>
        <translation>{0} para {1}</translation>
    </message>
    <message>
        <source>Homes of the experts</source>
        <translation>Ubicación de los expertos</translation>
    </message>
    <message>
        <source>Most used first</source>
        <translation>Más usados primero</translation>
    </message>
    <message>
        <source>By number</source>
        <translation>Por número</translation>
    </message>
    <message>
        <source> · {0} hit rate</source>
        <translation> · {0} de aciertos</translation>
    </message>
    <message>
        <source>Experts{0}</source>
        <translation>Expertos{0}</translation>
    </message>
    <message>
        <source>Measuring…</source>
        <translation>Midiendo…</translation>
    </message>
    <message>
        <source>Nothing has run yet</source>
        <translation>Aún no se ha ejecutado nada</translation>
    </message>
    <message>
        <source>no model is in memory</source>
        <translation>no hay modelo en memoria</translation>
    </message>
    <message>
        <source>: the cards work side by side</source>
        <translation>: las tarjetas trabajan a la vez</translation>
    </message>
    <message>
        <source>The stages come to {0} of the {1} that the host measured{2}.</source>
        <translation>Las etapas suman el {0} de los {1} que midió el anfitrión{2}.</translation>
    </message>
    <message>
        <source>Appears with a reply</source>
        <translation>Aparece con una respuesta</translation>
    </message>
    <message>
        <source>Processor, RAM and disks</source>
        <translation>Procesador, RAM y discos</translation>
    </message>
    <message>
        <source>Readings</source>
        <translation>Lecturas</translation>
    </message>
    <message>
        <source>on disk</source>
        <translation>en disco</translation>
    </message>
    <message>
        <source>Layer {0}, expert {1}</source>
        <translation>Capa {0}, experto {1}</translation>
    </message>
    <message>
        <source>{0}: {1}, picked by {2} of recent tokens</source>
        <translation>{0}: {1}, elegido por el {2} de los tokens recientes</translation>
    </message>
    <message>
        <source>fainter: used less often</source>
        <translation>más tenue: menos usado</translation>
    </message>
    <message>
        <source>Where each expert lives, and how often it is picked</source>
        <translation>Dónde está cada experto, y cuánto se elige</translation>
    </message>
    <message>
        <source>most used</source>
        <translation>más usados</translation>
    </message>
    <message>
        <source>least used</source>
        <translation>menos usados</translation>
    </message>
    <message>
        <source>Layer {0}, {1}: {2}</source>
        <translation>Capa {0}, {1}: {2}</translation>
    </message>
    <message>
        <source>Time of each stage in each layer</source>
        <translation>Tiempo de cada etapa en cada capa</translation>
    </message>
    <message>
        <source>Quick</source>
        <translation>Rápido</translation>
    </message>
    <message>
        <source>Slow</source>
        <translation>Lento</translation>
    </message>
    <message>
        <source>Waiting</source>
        <translation>Espera</translation>
    </message>
    <message>
        <source>Speed</source>
        <translation>Velocidad</translation>
    </message>
    <message>
        <source>Disk</source>
        <translation>Disco</translation>
    </message>
    <message>
        <source>Power</source>
        <translation>Potencia</translation>
    </message>
    <message>
        <source>Temperature</source>
        <translation>Temperatura</translation>
    </message>
    <message>
        <source>Activity</source>
        <translation>Actividad</translation>
    </message>
    <message>
        <source>Context (KV)</source>
        <translation>Contexto (KV)</translation>
    </message>
    <message>
        <source>Pinned experts</source>
        <translation>Expertos fijados</translation>
    </message>
    <message>
        <source>Everything else</source>
        <translation>Todo lo demás</translation>
    </message>
    <message>
        <source>Expert cache</source>
        <translation>Caché de expertos</translation>
    </message>
    <message>
        <source>Other programs</source>
        <translation>Otros programas</translation>
    </message>
    <message>
        <source>Memory by use</source>
        <translation>Memoria por uso</translation>
    </message>
    <message>
        <source> planned</source>
        <translation> previstos</translation>
    </message>
    <message>
        <source>Last minute</source>
        <translation>Último minuto</translation>
    </message>
    <message>
        <source>Last 5 minutes</source>
        <translation>Últimos 5 minutos</translation>
    </message>
    <message>
        <source>Last 15 minutes</source>
        <translation>Últimos 15 minutos</translation>
    </message>
    <message>
        <source>Last hour</source>
        <translation>Última hora</translation>
    </message>
    <message>
        <source>Readings as CSV</source>
        <translation>Lecturas en CSV</translation>
    </message>
    <message>
        <source>Layer timings as CSV</source>
        <translation>Tiempos por capa en CSV</translation>
    </message>
    <message>
        <source>Trace for Perfetto</source>
        <translation>Traza para Perfetto</translation>
    </message>
    <message>
        <source>Only the speeds of {0} are known: an Arclight would tell of its hardware too.</source>
        <translation>De {0} solo se conocen las velocidades: un Arclight informaría también de su hardware.</translation>
    </message>
    <message>
        <source>These are the readings of {0}, not of this PC.</source>
        <translation>Estas son las lecturas de {0}, no de este PC.</translation>
    </message>
    <message>
        <source>Time shown</source>
        <translation>Periodo mostrado</translation>
    </message>
    <message>
        <source>Colours of the timeline</source>
        <translation>Colores de la cronología</translation>
    </message>
    <message>
        <source>Open diagnostics</source>
        <translation>Abrir el diagnóstico</translation>
    </message>
    <message>
        <source>Monitor</source>
        <translation>Monitor</translation>
    </message>
    <message>
        <source>The model that Arclight is built for: 125 billion parameters, of which few work on each token, so that it is quick also when most of it lies outside the graphics card.</source>
        <translation>El modelo para el que se hizo Arclight: 125 000 millones de parámetros, de los que pocos trabajan en cada token, por lo que es rápido aunque casi todo quede fuera de la tarjeta gráfica.</translation>
    </message>
    <message>
        <source>A strong model that uses all of its 27 billion parameters for each token, and so wants a card that holds it whole.</source>
        <translation>Un modelo potente que usa sus 27 000 millones de parámetros en cada token, y por eso pide una tarjeta donde quepa entero.</translation>
    </message>
    <message>
        <source>Good writers in many languages, in a size for every card.</source>
        <translation>Escriben bien en muchos idiomas, y hay un tamaño para cada tarjeta.</translation>
    </message>
    <message>
        <source>Made for long tasks with tools. A long conversation takes little of its memory.</source>
        <translation>Hecho para tareas largas con herramientas. Una conversación larga ocupa poca memoria.</translation>
    </message>
    <message>
        <source>A fast all-rounder for PCs with 32 GB of RAM. Of its 35 billion parameters, three billion work on each token.</source>
        <translation>Un modelo versátil y rápido para equipos con 32 GB de RAM. De sus 35 000 millones de parámetros, 3000 millones trabajan en cada token.</translation>
    </message>
    <message>
        <source>For programming and agents. Of its 30 billion parameters, three billion work on each token.</source>
        <translation>Para programar y para agentes. De sus 30 000 millones de parámetros, 3000 millones trabajan en cada token.</translation>
    </message>
    <message>
        <source>A quick reasoner, good at mathematics and with tools. You choose how hard it thinks.</source>
        <translation>Razona deprisa y es bueno en matemáticas y con herramientas. Tú eliges cuánto piensa.</translation>
    </message>
    <message>
        <source>Capable everyday models that fit whole on a card with 6 to 8 GB.</source>
        <translation>Modelos capaces para el día a día, que caben enteros en una tarjeta de 6 a 8 GB.</translation>
    </message>
    <message>
        <source>It answers at once, without thinking first, and is at home in Europe&apos;s languages.</source>
        <translation>Responde al instante, sin pensar antes, y domina las lenguas de Europa.</translation>
    </message>
    <message>
        <source>Small models for text, for a laptop or a PC with no graphics card.</source>
        <translation>Modelos pequeños de texto, para un portátil o un equipo sin tarjeta gráfica.</translation>
    </message>
    <message>
        <source>The starter: a quick way to see the app work, and too small to trust.</source>
        <translation>El modelo inicial: sirve para ver la app en marcha, y es demasiado pequeño para fiarse de él.</translation>
    </message>
    <message>
        <source>A tiny model that describes pictures and reads large print, and chats poorly.</source>
        <translation>Un modelo diminuto que describe imágenes y lee letra grande, y conversa mal.</translation>
    </message>
    <message>
        <source>The best answers</source>
        <translation>Las mejores respuestas</translation>
    </message>
    <message>
        <source>Nearly as good, and smaller</source>
        <translation>Casi igual de bueno, y menor</translation>
    </message>
    <message>
        <source>A balance of quality and memory</source>
        <translation>Equilibrio entre calidad y memoria</translation>
    </message>
    <message>
        <source>The smallest with all its experts</source>
        <translation>El menor con todos sus expertos</translation>
    </message>
    <message>
        <source>Half of the experts, for programming</source>
        <translation>La mitad de los expertos, para programar</translation>
    </message>
    <message>
        <source>For a card with 20 GB or more</source>
        <translation>Para una tarjeta de 20 GB o más</translation>
    </message>
    <message>
        <source>The best of them, for a card with 24 GB or more</source>
        <translation>El mejor de ellos, para una tarjeta de 24 GB o más</translation>
    </message>
    <message>
        <source>For a card with 12 GB</source>
        <translation>Para una tarjeta de 12 GB</translation>
    </message>
    <message>
        <source>For a card with 6 to 8 GB</source>
        <translation>Para una tarjeta de 6 a 8 GB</translation>
    </message>
    <message>
        <source>As good as the original</source>
        <translation>Tan bueno como el original</translation>
    </message>
    <message>
        <source>Very close to the original</source>
        <translation>Muy cerca del original</translation>
    </message>
    <message>
        <source>The quickest, at a small loss</source>
        <translation>El más rápido, con poca pérdida</translation>
    </message>
    <message>
        <source>The original weights, for a card with 16 GB</source>
        <translation>Los pesos originales, para una tarjeta de 16 GB</translation>
    </message>
    <message>
        <source>The better of the two</source>
        <translation>El mejor de los dos</translation>
    </message>
    <message>
        <source>Twice as quick, and good for its size</source>
        <translation>El doble de rápido, y bueno para su tamaño</translation>
    </message>
    <message>
        <source>For a card with 12 to 16 GB</source>
        <translation>Para una tarjeta de 12 a 16 GB</translation>
    </message>
    <message>
        <source>Handles most simple tasks</source>
        <translation>Resuelve casi toda tarea sencilla</translation>
    </message>
    <message>
        <source>For short questions and summaries</source>
        <translation>Para preguntas cortas y resúmenes</translation>
    </message>
    <message>
        <source>Runs on nearly anything</source>
        <translation>Funciona en casi cualquier equipo</translation>
    </message>
    <message>
        <source>Converted on this PC</source>
        <translation>Se convierte en este equipo</translation>
    </message>
    <message>
        <source>Timeline</source>
        <translation>Cronología</translation>
    </message>
    <message>
        <source>No model is loaded</source>
        <translation>No hay ningún modelo cargado</translation>
    </message>
    <message>
        <source>Free the RAM</source>
        <translation>Liberar la RAM</translation>
    </message>
    <message>
        <source>Saved {0}.</source>
        <translation>Se guardó {0}.</translation>
    </message>
    <message>
        <source>The model rests between its steps, to keep the GPU under a ceiling.</source>
        <translation>El modelo descansa entre pasos, para mantener la GPU bajo un límite.</translation>
    </message>
    <message>
        <source>Quiet mode</source>
        <translation>Modo silencioso</translation>
    </message>
    <message>
        <source>It has no effect now: the model is on no card that gives such a reading.</source>
        <translation>Ahora no tiene efecto: el modelo no está en una tarjeta que dé esa lectura.</translation>
    </message>
    <message>
        <source>The ceiling cannot be kept, even at the slowest pace: raise it.</source>
        <translation>El límite no se puede cumplir ni al ritmo más lento: súbelo.</translation>
    </message>
    <message>
        <source>To keep under the ceiling, the model works for {0} of the time.</source>
        <translation>Para no pasar del límite, el modelo trabaja el {0} del tiempo.</translation>
    </message>
    <message>
        <source>Apply and measure</source>
        <translation>Aplicar y medir</translation>
    </message>
    <message>
        <source>Find a smaller one</source>
        <translation>Buscar uno menor</translation>
    </message>
    <message>
        <source>Start one and measure</source>
        <translation>Empezar una y medir</translation>
    </message>
    <message>
        <source>Try quiet mode</source>
        <translation>Probar el modo silencioso</translation>
    </message>
    <message>
        <source>Switch it off and measure</source>
        <translation>Desactivar y medir</translation>
    </message>
    <message>
        <source>Done: measure again</source>
        <translation>Hecho: medir de nuevo</translation>
    </message>
    <message>
        <source>Measuring the speed as it is…</source>
        <translation>Midiendo la velocidad actual…</translation>
    </message>
    <message>
        <source>Making the change, and measuring again…</source>
        <translation>Aplicando el cambio, y midiendo de nuevo…</translation>
    </message>
    <message>
        <source>Undo</source>
        <translation>Deshacer</translation>
    </message>
    <message>
        <source>What would help most</source>
        <translation>Lo que más ayudaría</translation>
    </message>
    <message>
        <source>Before and after</source>
        <translation>Antes y después</translation>
    </message>
    <message>
        <source>Keep</source>
        <translation>Mantener</translation>
    </message>
    <message>
        <source>Try {0}</source>
        <translation>Probar {0}</translation>
    </message>
    <message>
        <source>Forecast: about {0} faster.</source>
        <translation>Previsión: en torno a un {0} más rápido.</translation>
    </message>
    <message>
        <source>One reply each, so a few percent can be chance.</source>
        <translation>Una respuesta cada vez, así que unos puntos pueden ser azar.</translation>
    </message>
    <message>
        <source>Forecast: at most {0} faster.</source>
        <translation>Previsión: como mucho un {0} más rápido.</translation>
    </message>
    <message>
        <source>The gain cannot be forecast, only measured.</source>
        <translation>La mejora no se puede prever, solo medir.</translation>
    </message>
    <message>
        <source>Stage</source>
        <translation>Etapa</translation>
    </message>
    <message>
        <source>Share</source>
        <translation>Parte</translation>
    </message>
    <message>
        <source>Time of each stage</source>
        <translation>Tiempo de cada etapa</translation>
    </message>
    <message>
        <source>reading</source>
        <translation>leyendo</translation>
    </message>
    <message>
        <source>{0} picks the same token as {1} at {2} of {3} places in your conversations.</source>
        <translation>{0} elige el mismo token que {1} en el {2} de {3} posiciones de tus conversaciones.</translation>
    </message>
    <message>
        <source>Forecast: at most {0} faster, with a model of half the size.</source>
        <translation>Previsión: como mucho un {0} más rápido, con un modelo de la mitad de tamaño.</translation>
    </message>
    <message>
        <source>Forecast: about {0} faster where a reply copies text, and less elsewhere.</source>
        <translation>Previsión: en torno a un {0} más rápido si la respuesta copia texto, y menos si no.</translation>
    </message>
    <message>
        <source>last reply</source>
        <translation>última</translation>
    </message>
    <message>
        <source>Rates</source>
        <translation>Tasas</translation>
    </message>
    <message>
        <source>{0} a step</source>
        <translation>{0} por paso</translation>
    </message>
    <message>
        <source>Expert hit rate</source>
        <translation>Aciertos de expertos</translation>
    </message>
    <message>
        <source>Looks up the numbers that stand for each token.</source>
        <translation>Busca los números que representan cada token.</translation>
    </message>
    <message>
        <source>Rescales a token&apos;s numbers between the parts of a layer.</source>
        <translation>Reescala los números de un token entre las partes de una capa.</translation>
    </message>
    <message>
        <source>Works out each token&apos;s query, key and value, which attention compares.</source>
        <translation>Calcula la consulta, la clave y el valor de cada token, que la atención compara.</translation>
    </message>
    <message>
        <source>Looks back over the conversation. It takes longer as that grows.</source>
        <translation>Repasa la conversación. Tarda más a medida que esta crece.</translation>
    </message>
    <message>
        <source>Picks the earlier tokens that attention looks at.</source>
        <translation>Elige los tokens anteriores que mira la atención.</translation>
    </message>
    <message>
        <source>Updates a running summary of the conversation, in place of looking back.</source>
        <translation>Actualiza un resumen continuo de la conversación, en vez de repasarla.</translation>
    </message>
    <message>
        <source>Turns what attention has found back into the token&apos;s numbers.</source>
        <translation>Convierte lo que halló la atención en los números del token.</translation>
    </message>
    <message>
        <source>The layer&apos;s large network, which holds most of what the model knows.</source>
        <translation>La red grande de la capa, que guarda casi todo lo que sabe el modelo.</translation>
    </message>
    <message>
        <source>Chooses which experts each token goes to.</source>
        <translation>Elige a qué expertos va cada token.</translation>
    </message>
    <message>
        <source>The few small networks, of many, that were chosen for each token.</source>
        <translation>Las pocas redes pequeñas, entre muchas, elegidas para cada token.</translation>
    </message>
    <message>
        <source>The network that every token goes through, beside its chosen experts.</source>
        <translation>La red por la que pasa todo token, además de sus expertos.</translation>
    </message>
    <message>
        <source>Looks up what the model has stored about short runs of tokens.</source>
        <translation>Busca lo que el modelo guarda sobre series cortas de tokens.</translation>
    </message>
    <message>
        <source>Mixes the parallel copies of a token&apos;s numbers that this model keeps.</source>
        <translation>Mezcla las copias paralelas de los números de un token que lleva este modelo.</translation>
    </message>
    <message>
        <source>Scores every token that could come next.</source>
        <translation>Puntúa cada token que podría seguir.</translation>
    </message>
    <message>
        <source>Brings parts of the conversation from RAM to the card.</source>
        <translation>Lleva partes de la conversación de la RAM a la tarjeta.</translation>
    </message>
    <message>
        <source>Guesses the next few tokens, which the model then checks at once.</source>
        <translation>Adivina los siguientes tokens, que el modelo comprueba de una vez.</translation>
    </message>
    <message>
        <source>Copies the tokens to the device, and their scores back.</source>
        <translation>Copia los tokens al dispositivo, y sus puntuaciones de vuelta.</translation>
    </message>
    <message>
        <source>Picks the next token from the scores.</source>
        <translation>Elige el siguiente token según las puntuaciones.</translation>
    </message>
    <message>
        <source>The cost of taking these timings.</source>
        <translation>El coste de tomar estos tiempos.</translation>
    </message>
    <message>
        <source>The card waits for experts to arrive over PCIe.</source>
        <translation>La tarjeta espera a que lleguen expertos por PCIe.</translation>
    </message>
    <message>
        <source>The card waits for the processor to compute experts that are not in VRAM.</source>
        <translation>La tarjeta espera a que el procesador calcule los expertos que no están en la VRAM.</translation>
    </message>
    <message>
        <source>The model waits for weights that are read from its file.</source>
        <translation>El modelo espera pesos que se leen de su archivo.</translation>
    </message>
    <message>
        <source>One card waits for the other&apos;s layers.</source>
        <translation>Una tarjeta espera a las capas de la otra.</translation>
    </message>
    <message>
        <source>How fast the reply is written. A token is about three quarters of a word.</source>
        <translation>La rapidez con que se escribe la respuesta. Un token es unos tres cuartos de palabra.</translation>
    </message>
    <message>
        <source>How fast the model reads what it has not seen yet, before it answers.</source>
        <translation>La rapidez con que el modelo lee lo que aún no ha visto, antes de responder.</translation>
    </message>
    <message>
        <source>What the cards draw for each token. 3,600 joules are one watt-hour.</source>
        <translation>Lo que consumen las tarjetas por token. 3600 julios son un vatio hora.</translation>
    </message>
    <message>
        <source>How many quick guesses at the next tokens were right. Each saves a step.</source>
        <translation>Cuántas conjeturas rápidas sobre los siguientes tokens acertaron. Cada una ahorra un paso.</translation>
    </message>
    <message>
        <source>The replies that are being worked on at once, and what waits for its turn, from the chat and the API together.</source>
        <translation>Las respuestas en curso a la vez, y lo que espera turno, del chat y la API juntos.</translation>
    </message>
    <message>
        <source>How much of the room for conversations the running replies hold.</source>
        <translation>Cuánto del espacio para conversaciones ocupan las respuestas en curso.</translation>
    </message>
    <message>
        <source>How much of the prompts since the model was loaded did not have to be read again, since an earlier one began alike.</source>
        <translation>Cuánto de los prompts desde la carga no hubo que releer, porque otro anterior empezaba igual.</translation>
    </message>
    <message>
        <source>How near writing comes to the speed at which memory can be read.</source>
        <translation>Cuánto se acerca la escritura a la velocidad a la que puede leerse la memoria.</translation>
    </message>
    <message>
        <source>Speed and readings over time. Point at it for the values at a moment.</source>
        <translation>Velocidad y lecturas en el tiempo. Señala para ver los valores de un instante.</translation>
    </message>
    <message>
        <source>Each token passes through every layer, and in a layer through each stage.</source>
        <translation>Cada token pasa por todas las capas, y en cada una por cada etapa.</translation>
    </message>
    <message>
        <source>Where the time of one step goes, over all layers.</source>
        <translation>En qué se va el tiempo de un paso, en todas las capas.</translation>
    </message>
    <message>
        <source>This model uses a few of its many experts for each token. The hit rate is the share of those that were already on the fastest device.</source>
        <translation>Este modelo usa pocos de sus muchos expertos por token. La tasa de aciertos es la parte que ya estaba en el dispositivo más rápido.</translation>
    </message>
    <message>
        <source>The share of the experts in use that were already on the fastest device.</source>
        <translation>La parte de los expertos usados que ya estaba en el dispositivo más rápido.</translation>
    </message>
    <message>
        <source>VRAM traffic</source>
        <translation>Tráfico de VRAM</translation>
    </message>
    <message>
        <source>Clock</source>
        <translation>Frecuencia</translation>
    </message>
    <message>
        <source>Memory clock</source>
        <translation>Frecuencia de memoria</translation>
    </message>
    <message>
        <source>Throttling</source>
        <translation>Limitación</translation>
    </message>
    <message>
        <source>PCIe link</source>
        <translation>Enlace PCIe</translation>
    </message>
    <message>
        <source>Resizable BAR</source>
        <translation>Resizable BAR</translation>
    </message>
    <message>
        <source>Swap</source>
        <translation>Intercambio</translation>
    </message>
    <message>
        <source>layer {0}</source>
        <translation>capa {0}</translation>
    </message>
    <message>
        <source>expert 0</source>
        <translation>experto 0</translation>
    </message>
    <message>
        <source>The parts of the model that every token uses.</source>
        <translation>Las partes del modelo que usa todo token.</translation>
    </message>
    <message>
        <source>The most used experts, kept on the card.</source>
        <translation>Los expertos más usados, guardados en la tarjeta.</translation>
    </message>
    <message>
        <source>Experts in RAM that the card can read directly.</source>
        <translation>Expertos en la RAM que la tarjeta puede leer directamente.</translation>
    </message>
    <message>
        <source>What the model remembers of the conversation. A larger context takes more.</source>
        <translation>Lo que el modelo recuerda de la conversación. Un contexto mayor ocupa más.</translation>
    </message>
    <message>
        <source>Room for working results.</source>
        <translation>Espacio para resultados intermedios.</translation>
    </message>
    <message>
        <source>The small network that guesses the next tokens.</source>
        <translation>La red pequeña que adivina los siguientes tokens.</translation>
    </message>
    <message>
        <source>The card&apos;s memory that is in use, less what the model&apos;s plan takes.</source>
        <translation>La memoria en uso de la tarjeta, menos lo que ocupa el plan del modelo.</translation>
    </message>
    <message>
        <source>Other programs, the system, and Arclight&apos;s window.</source>
        <translation>Otros programas, el sistema y la ventana de Arclight.</translation>
    </message>
    <message>
        <source>What the card draws, and its limit.</source>
        <translation>Lo que consume la tarjeta, y su límite.</translation>
    </message>
    <message>
        <source>The card&apos;s own memory.</source>
        <translation>La memoria propia de la tarjeta.</translation>
    </message>
    <message>
        <source>How much of the card&apos;s memory is read and written each second.</source>
        <translation>Cuánta memoria de la tarjeta se lee y escribe por segundo.</translation>
    </message>
    <message>
        <source>The share of the time for which the card is working.</source>
        <translation>La parte del tiempo en que la tarjeta trabaja.</translation>
    </message>
    <message>
        <source>How fast the card&apos;s chip runs now.</source>
        <translation>La velocidad actual del chip de la tarjeta.</translation>
    </message>
    <message>
        <source>How fast the card&apos;s memory runs now.</source>
        <translation>La velocidad actual de la memoria de la tarjeta.</translation>
    </message>
    <message>
        <source>Why the card is holding its speed back, if it is.</source>
        <translation>Por qué la tarjeta frena su velocidad, si lo hace.</translation>
    </message>
    <message>
        <source>The generation and the lanes of the card&apos;s connection to the PC.</source>
        <translation>La generación y las líneas de la conexión de la tarjeta al PC.</translation>
    </message>
    <message>
        <source>A firmware setting that lets the processor reach all of the card&apos;s memory.</source>
        <translation>Un ajuste del firmware que deja al procesador acceder a toda la memoria de la tarjeta.</translation>
    </message>
    <message>
        <source>The share of all of the processor&apos;s cores that is in use.</source>
        <translation>La parte en uso de todos los núcleos del procesador.</translation>
    </message>
    <message>
        <source>Memory that the system has moved to the disk, which is far slower than RAM.</source>
        <translation>Memoria que el sistema ha movido al disco, mucho más lento que la RAM.</translation>
    </message>
    <message>
        <source>{0} ago</source>
        <translation>hace {0}</translation>
    </message>
    <message>
        <source>Readings over time</source>
        <translation>Lecturas en el tiempo</translation>
    </message>
    <message>
        <source>Dismiss</source>
        <translation>Descartar</translation>
    </message>
    <message>
        <source>Where the model runs.</source>
        <translation>Dónde funciona el modelo.</translation>
    </message>
    <message>
        <source>System</source>
        <translation>Sistema</translation>
    </message>
    <message>
        <source>Light</source>
        <translation>Claro</translation>
    </message>
    <message>
        <source>Dark</source>
        <translation>Oscuro</translation>
    </message>
    <message>
        <source>On</source>
        <translation>Sí</translation>
    </message>
    <message>
        <source>Off</source>
        <translation>Desactivado</translation>
    </message>
    <message>
        <source>The model has been unloaded, and its memory is free for other programs.</source>
        <translation>El modelo se ha liberado, y su memoria queda para otros programas.</translation>
    </message>
    <message>
        <source>Open Arclight</source>
        <translation>Abrir Arclight</translation>
    </message>
    <message>
        <source>Stop serving at {0}</source>
        <translation>Dejar de servir en {0}</translation>
    </message>
    <message>
        <source>Quit</source>
        <translation>Salir</translation>
    </message>
    <message>
        <source>Arclight is still running</source>
        <translation>Arclight sigue funcionando</translation>
    </message>
    <message>
        <source>Quit it from this icon&apos;s menu.</source>
        <translation>Ciérralo desde el menú de este icono.</translation>
    </message>
    <message>
        <source>A download has failed.</source>
        <translation>Una descarga ha fallado.</translation>
    </message>
    <message>
        <source>A reply has failed.</source>
        <translation>Una respuesta ha fallado.</translation>
    </message>
    <message>
        <source>A reply is ready.</source>
        <translation>Hay una respuesta lista.</translation>
    </message>
    <message>
        <source>Add files or folders, or drop them here. They are read again whenever they change.</source>
        <translation>Añade archivos o carpetas, o suéltalos aquí. Se releen cada vez que cambian.</translation>
    </message>
    <message>
        <source>The model reads a pinned project while the PC is idle, so its first answer is quick.</source>
        <translation>El modelo lee un proyecto fijado con el PC inactivo, para que la primera respuesta sea rápida.</translation>
    </message>
    <message>
        <source>Its index and its copy of the text are deleted. Your own files stay where they are.</source>
        <translation>Se borran su índice y su copia del texto. Tus archivos se quedan donde están.</translation>
    </message>
    <message>
        <source>Name of the project</source>
        <translation>Nombre del proyecto</translation>
    </message>
    <message>
        <source>Instructions</source>
        <translation>Instrucciones</translation>
    </message>
    <message>
        <source>What the model should know or do in these chats</source>
        <translation>Lo que el modelo debe saber o hacer en estos chats</translation>
    </message>
    <message>
        <source> · The model is reading it ahead of your first question</source>
        <translation> · El modelo lo lee antes de tu primera pregunta</translation>
    </message>
    <message>
        <source>1 thing left out</source>
        <translation>1 elemento omitido</translation>
    </message>
    <message>
        <source>{0} things left out</source>
        <translation>{0} elementos omitidos</translation>
    </message>
    <message>
        <source>Take out</source>
        <translation>Sacar</translation>
    </message>
    <message>
        <source>Take out {0}</source>
        <translation>Sacar {0}</translation>
    </message>
    <message>
        <source>Remove the project</source>
        <translation>Quitar el proyecto</translation>
    </message>
    <message>
        <source>Delete its chats too</source>
        <translation>Borrar también sus chats</translation>
    </message>
    <message>
        <source>Otherwise they are kept, with whatever they quote.</source>
        <translation>Si no, se conservan, con todo lo que citan.</translation>
    </message>
    <message>
        <source>Indexing</source>
        <translation>Indexando</translation>
    </message>
    <message>
        <source>And {0} more.</source>
        <translation>Y {0} más.</translation>
    </message>
    <message>
        <source>{0} more, added earlier</source>
        <translation>{0} más, añadidos antes</translation>
    </message>
    <message>
        <source>Take them out</source>
        <translation>Sacarlos</translation>
    </message>
    <message>
        <source>All projects</source>
        <translation>Todos los proyectos</translation>
    </message>
    <message>
        <source>New chat here</source>
        <translation>Nuevo chat aquí</translation>
    </message>
    <message>
        <source>Chats</source>
        <translation>Chats</translation>
    </message>
    <message>
        <source>None yet.</source>
        <translation>Aún no hay.</translation>
    </message>
    <message>
        <source>Files</source>
        <translation>Archivos</translation>
    </message>
    <message>
        <source>Add files…</source>
        <translation>Añadir archivos…</translation>
    </message>
    <message>
        <source>Add a folder…</source>
        <translation>Añadir una carpeta…</translation>
    </message>
    <message>
        <source>Add files</source>
        <translation>Añadir archivos</translation>
    </message>
    <message>
        <source>Chat with your documents. They stay on this PC, and answers cite their page.</source>
        <translation>Conversa con tus documentos. Se quedan en este PC, y las respuestas citan su página.</translation>
    </message>
    <message>
        <source>No projects yet. A project holds files and folders, instructions, and chats about them.</source>
        <translation>Aún no hay proyectos. Un proyecto reúne archivos y carpetas, instrucciones y chats sobre ellos.</translation>
    </message>
    <message>
        <source>New chat</source>
        <translation>Nuevo chat</translation>
    </message>
    <message>
        <source>Open</source>
        <translation>Abrir</translation>
    </message>
    <message>
        <source>New chat in {0}</source>
        <translation>Nuevo chat en {0}</translation>
    </message>
    <message>
        <source>Open {0}</source>
        <translation>Abrir {0}</translation>
    </message>
    <message>
        <source>Projects</source>
        <translation>Proyectos</translation>
    </message>
    <message>
        <source>New project</source>
        <translation>Nuevo proyecto</translation>
    </message>
    <message>
        <source>What does not fit the context is searched by its words. Two small English models, 180 MB to download, also find what is put in other words.</source>
        <translation>Lo que no cabe en el contexto se busca por sus palabras. Dos modelos pequeños en inglés, de 180 MB, hallan también lo dicho con otras palabras.</translation>
    </message>
    <message>
        <source>Embedding model</source>
        <translation>Modelo de embeddings</translation>
    </message>
    <message>
        <source>Finds passages by their meaning, beside their words.</source>
        <translation>Halla pasajes por su significado, además de por sus palabras.</translation>
    </message>
    <message>
        <source>Reads the best passages, and puts them in order.</source>
        <translation>Lee los mejores pasajes, y los ordena.</translation>
    </message>
    <message>
        <source>Get them</source>
        <translation>Obtenerlos</translation>
    </message>
    <message>
        <source>Search by meaning</source>
        <translation>Buscar por significado</translation>
    </message>
    <message>
        <source>1 passage</source>
        <translation>1 pasaje</translation>
    </message>
    <message>
        <source>{0} passages</source>
        <translation>{0} pasajes</translation>
    </message>
    <message>
        <source>No text yet</source>
        <translation>Aún sin texto</translation>
    </message>
    <message>
        <source>Reading: {0} to go</source>
        <translation>Leyendo: faltan {0}</translation>
    </message>
    <message>
        <source>{0}, searchable by words. Preparing search by meaning: {1}</source>
        <translation>{0}, con búsqueda por palabras. Preparando la búsqueda por significado: {1}</translation>
    </message>
    <message>
        <source>Its files cannot be read just now.</source>
        <translation>Sus archivos no se pueden leer ahora.</translation>
    </message>
    <message>
        <source>This PC has no keyring, so the server&apos;s key is kept only until Arclight closes.</source>
        <translation>Este PC no tiene llavero, así que la clave del servidor solo dura hasta que se cierre Arclight.</translation>
    </message>
    <message>
        <source>{0} is no longer served: choose another.</source>
        <translation>{0} ya no se sirve: elige otro.</translation>
    </message>
    <message>
        <source>The key of {0} is not in the system&apos;s keyring, or that is locked: unlock it, or add the server again on the Models page.</source>
        <translation>La clave de {0} no está en el llavero, o este está bloqueado: desbloquéalo, o añade de nuevo el servidor en la página Modelos.</translation>
    </message>
    <message>
        <source>The context is nearly full, and the oldest messages will soon be left out. The model can summarise them now, and go on from that.</source>
        <translation>El contexto está casi lleno, y pronto se omitirán los mensajes más antiguos. El modelo puede resumirlos ahora, y seguir desde ahí.</translation>
    </message>
    <message>
        <source>Importing…</source>
        <translation>Importando…</translation>
    </message>
    <message>
        <source>Deleted {0}.</source>
        <translation>Borrado: {0}.</translation>
    </message>
    <message>
        <source>A tool call in “{0}” waits for you.</source>
        <translation>Una llamada a una herramienta en «{0}» te espera.</translation>
    </message>
    <message>
        <source>1 conversation</source>
        <translation>1 conversación</translation>
    </message>
    <message>
        <source>{0} conversations</source>
        <translation>{0} conversaciones</translation>
    </message>
    <message>
        <source>Saved {0} in {1}.</source>
        <translation>Guardado en {1}: {0}.</translation>
    </message>
    <message>
        <source>Summarise</source>
        <translation>Resumir</translation>
    </message>
    <message>
        <source>Show</source>
        <translation>Mostrar</translation>
    </message>
    <message>
        <source>It applies at the next start. The translations were made by a language model.</source>
        <translation>Se aplica en el próximo inicio. Las traducciones las hizo un modelo de lenguaje.</translation>
    </message>
    <message>
        <source>Conversations (*.json *.jsonl *.zip)</source>
        <translation>Conversaciones (*.json *.jsonl *.zip)</translation>
    </message>
    <message>
        <source>Show the engine&apos;s options</source>
        <translation>Mostrar las opciones del motor</translation>
    </message>
    <message>
        <source>Language</source>
        <translation>Idioma</translation>
    </message>
    <message>
        <source>Default system prompt</source>
        <translation>Prompt del sistema predeterminado</translation>
    </message>
    <message>
        <source>How the model should behave</source>
        <translation>Cómo debe comportarse el modelo</translation>
    </message>
    <message>
        <source>Each new chat begins with it. Chat settings can change it there.</source>
        <translation>Cada chat nuevo empieza con él. Sus ajustes pueden cambiarlo.</translation>
    </message>
    <message>
        <source>Backup</source>
        <translation>Copia de seguridad</translation>
    </message>
    <message>
        <source>Restore</source>
        <translation>Restaurar</translation>
    </message>
    <message>
        <source>Import conversations</source>
        <translation>Importar conversaciones</translation>
    </message>
    <message>
        <source>Appearance</source>
        <translation>Apariencia</translation>
    </message>
    <message>
        <source>Always there</source>
        <translation>Siempre a mano</translation>
    </message>
    <message>
        <source>Your data</source>
        <translation>Tus datos</translation>
    </message>
    <message>
        <source>Help</source>
        <translation>Ayuda</translation>
    </message>
    <message>
        <source>Advanced</source>
        <translation>Avanzado</translation>
    </message>
    <message>
        <source>Hide the engine&apos;s options</source>
        <translation>Ocultar las opciones del motor</translation>
    </message>
    <message>
        <source>Folder</source>
        <translation>Carpeta</translation>
    </message>
    <message>
        <source>Export all conversations</source>
        <translation>Exportar todas las conversaciones</translation>
    </message>
    <message>
        <source>Backups</source>
        <translation>Copias de seguridad</translation>
    </message>
    <message>
        <source>Import the conversations in a folder</source>
        <translation>Importar las conversaciones de una carpeta</translation>
    </message>
    <message>
        <source>The engine chooses these by itself. A change applies at the next load.</source>
        <translation>El motor las elige solo. Un cambio se aplica en la próxima carga.</translation>
    </message>
    <message>
        <source>None yet</source>
        <translation>Aún no hay</translation>
    </message>
    <message>
        <source>From Arclight, ChatGPT, LM Studio or Jan.</source>
        <translation>De Arclight, ChatGPT, LM Studio o Jan.</translation>
    </message>
    <message>
        <source>Import a file</source>
        <translation>Importar un archivo</translation>
    </message>
    <message>
        <source>Import a folder</source>
        <translation>Importar una carpeta</translation>
    </message>
    <message>
        <source>To a folder, each as a JSON file with its pictures.</source>
        <translation>A una carpeta, cada una como archivo JSON con sus imágenes.</translation>
    </message>
    <message>
        <source>Export all</source>
        <translation>Exportar todas</translation>
    </message>
    <message>
        <source>Made daily. Restoring keeps the present file too.</source>
        <translation>Se hacen a diario. Restaurar conserva también el archivo actual.</translation>
    </message>
    <message>
        <source>Test this PC, and save a report for a bug.</source>
        <translation>Prueba este PC, y guarda un informe para un fallo.</translation>
    </message>
    <message>
        <source>Search conversations</source>
        <translation>Buscar conversaciones</translation>
    </message>
    <message>
        <source>Temporary chat</source>
        <translation>Chat temporal</translation>
    </message>
    <message>
        <source>Fold the sidebar</source>
        <translation>Plegar la barra lateral</translation>
    </message>
    <message>
        <source>Back to the temporary chat</source>
        <translation>Volver al chat temporal</translation>
    </message>
    <message>
        <source>Nothing found.</source>
        <translation>No se encontró nada.</translation>
    </message>
    <message>
        <source>Your chats will appear here.</source>
        <translation>Tus chats aparecerán aquí.</translation>
    </message>
    <message>
        <source>Conversations are not being saved.</source>
        <translation>Las conversaciones no se están guardando.</translation>
    </message>
    <message>
        <source>Unfold the sidebar</source>
        <translation>Desplegar la barra lateral</translation>
    </message>
    <message>
        <source>Chat</source>
        <translation>Chat</translation>
    </message>
    <message>
        <source>Copy code</source>
        <translation>Copiar el código</translation>
    </message>
    <message>
        <source>Table</source>
        <translation>Tabla</translation>
    </message>
    <message>
        <source>Use {0} in this chat</source>
        <translation>Usar {0} en este chat</translation>
    </message>
    <message>
        <source>The log of {0}</source>
        <translation>El registro de {0}</translation>
    </message>
    <message>
        <source>It has logged nothing.</source>
        <translation>No ha registrado nada.</translation>
    </message>
    <message>
        <source>Open the sign-in page</source>
        <translation>Abrir la página de acceso</translation>
    </message>
    <message>
        <source>Start</source>
        <translation>Iniciar</translation>
    </message>
    <message>
        <source>Log</source>
        <translation>Registro</translation>
    </message>
    <message>
        <source>Edit {0}</source>
        <translation>Editar {0}</translation>
    </message>
    <message>
        <source>Remove {0}</source>
        <translation>Quitar {0}</translation>
    </message>
    <message>
        <source>Mixes each token&apos;s numbers with those of the few tokens before it.</source>
        <translation>Mezcla los números de cada token con los de los pocos tokens anteriores.</translation>
    </message>
    <message>
        <source>Adds what the model has stored about each token for this layer.</source>
        <translation>Añade lo que el modelo guarda de cada token para esta capa.</translation>
    </message>
    <message>
        <source>In this chat</source>
        <translation>En este chat</translation>
    </message>
    <message>
        <source>Ask again</source>
        <translation>Volver a preguntar</translation>
    </message>
    <message>
        <source>1 tool</source>
        <translation>1 herramienta</translation>
    </message>
    <message>
        <source>{0} tools</source>
        <translation>{0} herramientas</translation>
    </message>
    <message>
        <source>Use tools</source>
        <translation>Herramientas</translation>
    </message>
    <message>
        <source>Add or manage servers…</source>
        <translation>Añadir o gestionar servidores…</translation>
    </message>
    <message>
        <source>{0} servers</source>
        <translation>{0} servidores</translation>
    </message>
    <message>
        <source>What the model may use in a chat. Each call is shown to you before it runs.</source>
        <translation>Lo que el modelo puede usar en un chat. Cada llamada se te muestra antes de ejecutarse.</translation>
    </message>
    <message>
        <source>None yet. An MCP server gives the model tools, such as for your files or for git.</source>
        <translation>Aún no hay. Un servidor MCP da herramientas al modelo, por ejemplo para tus archivos o git.</translation>
    </message>
    <message>
        <source>Works out arithmetic exactly.</source>
        <translation>Hace cálculos exactos.</translation>
    </message>
    <message>
        <source>Tells the date and the time, in any time zone.</source>
        <translation>Da la fecha y la hora, en cualquier zona horaria.</translation>
    </message>
    <message>
        <source>Searches the documents of the chat&apos;s project, beyond what it is given.</source>
        <translation>Busca en los documentos del proyecto del chat, más allá de lo que recibe.</translation>
    </message>
    <message>
        <source>Searches through the service that you name, and reads public pages.</source>
        <translation>Busca con el servicio que indiques, y lee páginas públicas.</translation>
    </message>
    <message>
        <source>Remove {0}, with its secrets and all that you have allowed it?</source>
        <translation>¿Quitar {0}, con sus secretos y todo lo que le has permitido?</translation>
    </message>
    <message>
        <source>Built in</source>
        <translation>Integradas</translation>
    </message>
    <message>
        <source>Limits</source>
        <translation>Límites</translation>
    </message>
    <message>
        <source>MCP servers</source>
        <translation>Servidores MCP</translation>
    </message>
    <message>
        <source>Add a server</source>
        <translation>Añadir un servidor</translation>
    </message>
    <message>
        <source>The system has no keyring that takes secrets, so they last until Arclight closes.</source>
        <translation>El sistema no tiene un llavero para secretos, así que duran hasta que se cierre Arclight.</translation>
    </message>
    <message>
        <source>Search service</source>
        <translation>Servicio de búsqueda</translation>
    </message>
    <message>
        <source>Address or key of the search service</source>
        <translation>Dirección o clave del servicio de búsqueda</translation>
    </message>
    <message>
        <source>Its key is saved</source>
        <translation>Su clave está guardada</translation>
    </message>
    <message>
        <source>Its API key</source>
        <translation>Su clave de API</translation>
    </message>
    <message>
        <source>Such as http://localhost:8888</source>
        <translation>Como http://localhost:8888</translation>
    </message>
    <message>
        <source>No service</source>
        <translation>Sin servicio</translation>
    </message>
    <message>
        <source>Choose the file in which another app keeps its MCP servers, such as Claude&apos;s claude_desktop_config.json, the mcp.json of Cursor, LM Studio or VS Code, Jan&apos;s mcp_config.json, or Codex&apos;s config.toml. What you have allowed there is not taken over.</source>
        <translation>Elige el archivo en que otra aplicación guarda sus servidores MCP, como claude_desktop_config.json de Claude, mcp.json de Cursor, LM Studio o VS Code, mcp_config.json de Jan o config.toml de Codex. Lo que permitiste allí no se hereda.</translation>
    </message>
    <message>
        <source>A local server is a program that can do all that you can on this PC, and a remote one gets what the model sends it. Add only those that you trust.</source>
        <translation>Un servidor local es un programa que puede hacer todo lo que tú en este PC, y uno remoto recibe lo que le envíe el modelo. Añade solo los de confianza.</translation>
    </message>
    <message>
        <source>JSON of the servers</source>
        <translation>JSON de los servidores</translation>
    </message>
    <message>
        <source>Choose a file…</source>
        <translation>Elegir un archivo…</translation>
    </message>
    <message>
        <source>Form</source>
        <translation>Formulario</translation>
    </message>
    <message>
        <source>Paste JSON</source>
        <translation>Pegar JSON</translation>
    </message>
    <message>
        <source>Import</source>
        <translation>Importar</translation>
    </message>
    <message>
        <source>Back</source>
        <translation>Atrás</translation>
    </message>
    <message>
        <source>Next</source>
        <translation>Siguiente</translation>
    </message>
    <message>
        <source>MCP server</source>
        <translation>Servidor MCP</translation>
    </message>
    <message>
        <source>Save and start</source>
        <translation>Guardar e iniciar</translation>
    </message>
    <message>
        <source>Add and start</source>
        <translation>Añadir e iniciar</translation>
    </message>
    <message>
        <source>Edit the server</source>
        <translation>Editar el servidor</translation>
    </message>
    <message>
        <source>Import servers</source>
        <translation>Importar servidores</translation>
    </message>
    <message>
        <source>This is what will run</source>
        <translation>Esto es lo que se ejecutará</translation>
    </message>
    <message>
        <source>Add {0}</source>
        <translation>Añadir {0}</translation>
    </message>
    <message>
        <source>Connects to</source>
        <translation>Se conecta a</translation>
    </message>
    <message>
        <source>Runs</source>
        <translation>Ejecuta</translation>
    </message>
    <message>
        <source>Replaces the one that you have</source>
        <translation>Sustituye al que tienes</translation>
    </message>
    <message>
        <source>What it runs</source>
        <translation>Lo que ejecuta</translation>
    </message>
    <message>
        <source>One on each line. Their values go into the system&apos;s keyring.</source>
        <translation>Una por línea. Sus valores van al llavero del sistema.</translation>
    </message>
    <message>
        <source>Authorization: Bearer …   (none, to sign in with the browser)</source>
        <translation>Authorization: Bearer …   (nada, para acceder con el navegador)</translation>
    </message>
    <message>
        <source>Variables or headers</source>
        <translation>Variables o cabeceras</translation>
    </message>
    <message>
        <source>Folder to run in</source>
        <translation>Carpeta de trabajo</translation>
    </message>
    <message>
        <source>Optional</source>
        <translation>Opcional</translation>
    </message>
    <message>
        <source>Headers</source>
        <translation>Cabeceras</translation>
    </message>
    <message>
        <source>Environment variables</source>
        <translation>Variables de entorno</translation>
    </message>
    <message>
        <source>NAME=value</source>
        <translation>NOMBRE=valor</translation>
    </message>
    <message>
        <source>Name: value</source>
        <translation>Nombre: valor</translation>
    </message>
    <message>
        <source>Write each line as {0}.</source>
        <translation>Escribe cada línea como {0}.</translation>
    </message>
    <message>
        <source>The command has a quotation mark that is not closed.</source>
        <translation>La orden tiene unas comillas sin cerrar.</translation>
    </message>
    <message>
        <source>Name</source>
        <translation>Nombre</translation>
    </message>
    <message>
        <source>Command or URL</source>
        <translation>Orden o URL</translation>
    </message>
    <message>
        <source>Arclight {0} is out.</source>
        <translation>Ya está disponible Arclight {0}.</translation>
    </message>
    <message>
        <source>This is the newest.</source>
        <translation>Es la versión más reciente.</translation>
    </message>
    <message>
        <source>Open its page</source>
        <translation>Abrir su página</translation>
    </message>
    <message>
        <source>Copied</source>
        <translation>Copiado</translation>
    </message>
    <message>
        <source>Some of what was written is not saved yet: copy it, or mend the cause, then close.</source>
        <translation>Parte de lo escrito aún no está guardado: cópialo o corrige la causa, y luego cierra.</translation>
    </message>
    <message>
        <source>Start afresh</source>
        <translation>Empezar de cero</translation>
    </message>
    <message>
        <source>Close anyway</source>
        <translation>Cerrar igualmente</translation>
    </message>
    <message>
        <source>Theme</source>
        <translation>Tema</translation>
    </message>
    <message>
        <source>Light, dark, or whichever your system uses.</source>
        <translation>Claro, oscuro o el que use tu sistema.</translation>
    </message>
    <message>
        <source>Text size</source>
        <translation>Tamaño del texto</translation>
    </message>
    <message>
        <source>The size of messages, in pixels.</source>
        <translation>El tamaño de los mensajes, en píxeles.</translation>
    </message>
    <message>
        <source>Speech model</source>
        <translation>Modelo de voz</translation>
    </message>
    <message>
        <source>Whisper&apos;s size, for dictation. A larger one hears better, and takes longer.</source>
        <translation>El tamaño de Whisper, para el dictado. Uno mayor oye mejor, y tarda más.</translation>
    </message>
    <message>
        <source>Power ceiling (W)</source>
        <translation>Límite de potencia (W)</translation>
    </message>
    <message>
        <source>For each card.</source>
        <translation>Para cada tarjeta.</translation>
    </message>
    <message>
        <source>Temperature ceiling (°C)</source>
        <translation>Límite de temperatura (°C)</translation>
    </message>
    <message>
        <source>Likewise.</source>
        <translation>Igualmente.</translation>
    </message>
    <message>
        <source>Device</source>
        <translation>Dispositivo</translation>
    </message>
    <message>
        <source>Where the model runs: auto, cpu, sycl[:N[,M]] or cuda[:N[,M]].</source>
        <translation>Dónde funciona el modelo: auto, cpu, sycl[:N[,M]] o cuda[:N[,M]].</translation>
    </message>
    <message>
        <source>GPU fast paths</source>
        <translation>Rutas rápidas de la GPU</translation>
    </message>
    <message>
        <source>Graphs, matrix units and tuned kernel shapes. Switch them off if the GPU fails.</source>
        <translation>Grafos, unidades matriciales y kernels afinados. Desactívalos si la GPU falla.</translation>
    </message>
    <message>
        <source>Threads</source>
        <translation>Hilos</translation>
    </message>
    <message>
        <source>How many processor threads compute.</source>
        <translation>Cuántos hilos del procesador calculan.</translation>
    </message>
    <message>
        <source>Instruction set</source>
        <translation>Juego de instrucciones</translation>
    </message>
    <message>
        <source>Which of the processor&apos;s vector instructions are used.</source>
        <translation>Qué instrucciones vectoriales del procesador se usan.</translation>
    </message>
    <message>
        <source>How many tokens a conversation can hold.</source>
        <translation>Cuántos tokens caben en una conversación.</translation>
    </message>
    <message>
        <source>Parallel requests</source>
        <translation>Peticiones en paralelo</translation>
    </message>
    <message>
        <source>The most replies that are written at once. They share the context&apos;s memory.</source>
        <translation>El máximo de respuestas que se escriben a la vez. Comparten la memoria del contexto.</translation>
    </message>
    <message>
        <source>Cache precision</source>
        <translation>Precisión de la caché</translation>
    </message>
    <message>
        <source>How attention&apos;s keys and values are stored: by default in 8 bits on a GPU, and else 16.</source>
        <translation>Cómo se guardan las claves y valores de la atención: por defecto en 8 bits en una GPU, y si no en 16.</translation>
    </message>
    <message>
        <source>Cache in VRAM</source>
        <translation>Caché en la VRAM</translation>
    </message>
    <message>
        <source>How many tokens of Flash-Next&apos;s cache stay in VRAM, the whole being in RAM; 0 means all.</source>
        <translation>Cuántos tokens de la caché de Flash-Next quedan en la VRAM, estando entera en la RAM; 0 es todos.</translation>
    </message>
    <message>
        <source>Prompt chunk</source>
        <translation>Tramo del prompt</translation>
    </message>
    <message>
        <source>How many tokens of a prompt are read at a time.</source>
        <translation>Cuántos tokens de un prompt se leen de una vez.</translation>
    </message>
    <message>
        <source>VRAM limit (MiB)</source>
        <translation>Límite de VRAM (MiB)</translation>
    </message>
    <message>
        <source>Plan as if each card had only this much memory free.</source>
        <translation>Planifica como si cada tarjeta solo tuviera esta memoria libre.</translation>
    </message>
    <message>
        <source>VRAM reserve (MiB)</source>
        <translation>Reserva de VRAM (MiB)</translation>
    </message>
    <message>
        <source>How much of each card is left for its kernels and for other programs.</source>
        <translation>Cuánto de cada tarjeta queda para sus kernels y otros programas.</translation>
    </message>
    <message>
        <source>Expert cache (MiB)</source>
        <translation>Caché de expertos (MiB)</translation>
    </message>
    <message>
        <source>The most VRAM that experts take, on all cards together.</source>
        <translation>La VRAM máxima que ocupan los expertos, entre todas las tarjetas.</translation>
    </message>
    <message>
        <source>RAM limit (MiB)</source>
        <translation>Límite de RAM (MiB)</translation>
    </message>
    <message>
        <source>The most RAM that the model takes. Experts beyond it are read from the file.</source>
        <translation>La RAM máxima que ocupa el modelo. Los demás expertos se leen del archivo.</translation>
    </message>
    <message>
        <source>Absent experts</source>
        <translation>Expertos ausentes</translation>
    </message>
    <message>
        <source>Whether the processor computes them, the GPU reads them from a mirror in RAM, or both.</source>
        <translation>Si los calcula el procesador, los lee la GPU de un espejo en la RAM, o ambos.</translation>
    </message>
    <message>
        <source>Layer split</source>
        <translation>Reparto de capas</translation>
    </message>
    <message>
        <source>How many layers the first of two cards takes, or auto. For more cards, a list: 16,16.</source>
        <translation>Cuántas capas toma la primera de dos tarjetas, o auto. Para más tarjetas, una lista: 16,16.</translation>
    </message>
    <message>
        <source>Draft tokens</source>
        <translation>Tokens de borrador</translation>
    </message>
    <message>
        <source>How many guessed tokens each step checks; 0 switches speculation off.</source>
        <translation>Cuántos tokens adivinados comprueba cada paso; 0 desactiva la especulación.</translation>
    </message>
    <message>
        <source>Draft confidence</source>
        <translation>Confianza del borrador</translation>
    </message>
    <message>
        <source>The draft head stops at a guess to which it gives less than this probability.</source>
        <translation>La cabeza de borrador se detiene en una conjetura con menos de esta probabilidad.</translation>
    </message>
    <message>
        <source>Pipelined windows</source>
        <translation>Ventanas solapadas</translation>
    </message>
    <message>
        <source>With two cards, whether the first begins the next guesses before these are checked.</source>
        <translation>Con dos tarjetas, si la primera empieza las siguientes conjeturas antes de comprobar estas.</translation>
    </message>
    <message>
        <source>The file of the model&apos;s MTP head, if it is not beside the model.</source>
        <translation>El archivo de la cabeza MTP, si no está junto al modelo.</translation>
    </message>
    <message>
        <source>Draft head&apos;s norm</source>
        <translation>Norma de la cabeza de borrador</translation>
    </message>
    <message>
        <source>Whether Flash-Next&apos;s head normalises each stream or all as one. Replies are the same.</source>
        <translation>Si la cabeza de Flash-Next normaliza cada flujo o todos a la vez. Las respuestas son iguales.</translation>
    </message>
    <message>
        <source>Snapshots in RAM (MiB)</source>
        <translation>Instantáneas en RAM (MiB)</translation>
    </message>
    <message>
        <source>Room for what the model has read, so that going back to a conversation is quick.</source>
        <translation>Espacio para lo que el modelo ha leído, para volver rápido a una conversación.</translation>
    </message>
    <message>
        <source>Snapshots on disk (MiB)</source>
        <translation>Instantáneas en disco (MiB)</translation>
    </message>
    <message>
        <source>The same on disk, where it outlasts a restart; 0 keeps none there.</source>
        <translation>Lo mismo en disco, donde sobrevive a un reinicio; 0 no guarda ninguna.</translation>
    </message>
    <message>
        <source>Projector</source>
        <translation>Proyector</translation>
    </message>
    <message>
        <source>The file of the model&apos;s vision tower, if it is not beside the model.</source>
        <translation>El archivo del codificador visual, si no está junto al modelo.</translation>
    </message>
    <message>
        <source>Picture tokens</source>
        <translation>Tokens por imagen</translation>
    </message>
    <message>
        <source>The most tokens that one picture takes. More show finer detail, and take longer.</source>
        <translation>El máximo de tokens de una imagen. Más muestran más detalle, y tardan más.</translation>
    </message>
    <message>
        <source>Higher is more varied; 0 always takes the likeliest token.</source>
        <translation>Más alta da más variedad; 0 toma siempre el token más probable.</translation>
    </message>
    <message>
        <source>Top-k</source>
        <translation>Top-k</translation>
    </message>
    <message>
        <source>Choose among this many tokens; 0 means all.</source>
        <translation>Elige entre esta cantidad de tokens; 0 es todos.</translation>
    </message>
    <message>
        <source>Top-p</source>
        <translation>Top-p</translation>
    </message>
    <message>
        <source>Choose among the likeliest tokens that make up this share.</source>
        <translation>Elige entre los tokens más probables que suman esta proporción.</translation>
    </message>
    <message>
        <source>Min-p</source>
        <translation>Min-p</translation>
    </message>
    <message>
        <source>Leave out tokens less likely than this share of the likeliest.</source>
        <translation>Descarta los tokens por debajo de esta proporción del más probable.</translation>
    </message>
    <message>
        <source>Repeat penalty</source>
        <translation>Penalización por repetición</translation>
    </message>
    <message>
        <source>Above 1, tokens that the reply has used become less likely.</source>
        <translation>Por encima de 1, los tokens ya usados se vuelven menos probables.</translation>
    </message>
    <message>
        <source>Presence penalty</source>
        <translation>Penalización por presencia</translation>
    </message>
    <message>
        <source>Taken once from the score of each token that the reply has used.</source>
        <translation>Se resta una vez de la puntuación de cada token ya usado.</translation>
    </message>
    <message>
        <source>Frequency penalty</source>
        <translation>Penalización por frecuencia</translation>
    </message>
    <message>
        <source>Taken from a token&apos;s score for each time that the reply has used it.</source>
        <translation>Se resta de la puntuación de un token por cada vez que se ha usado.</translation>
    </message>
    <message>
        <source>DRY strength</source>
        <translation>Fuerza de DRY</translation>
    </message>
    <message>
        <source>Above 0, tokens that would repeat an earlier passage become less likely. Try 0.8.</source>
        <translation>Por encima de 0, los tokens que repetirían un pasaje se vuelven menos probables. Prueba 0,8.</translation>
    </message>
    <message>
        <source>DRY growth</source>
        <translation>Crecimiento de DRY</translation>
    </message>
    <message>
        <source>Each further token of a repetition multiplies that penalty by this.</source>
        <translation>Cada token más de una repetición multiplica esa penalización por esto.</translation>
    </message>
    <message>
        <source>DRY allowance</source>
        <translation>Margen de DRY</translation>
    </message>
    <message>
        <source>A repetition of this many tokens is free.</source>
        <translation>Una repetición de esta cantidad de tokens no se penaliza.</translation>
    </message>
    <message>
        <source>Seed</source>
        <translation>Semilla</translation>
    </message>
    <message>
        <source>The same seed gives the same reply.</source>
        <translation>La misma semilla da la misma respuesta.</translation>
    </message>
    <message>
        <source>Reply length</source>
        <translation>Longitud de la respuesta</translation>
    </message>
    <message>
        <source>The most tokens in one reply.</source>
        <translation>El máximo de tokens de una respuesta.</translation>
    </message>
    <message>
        <source>Reasoning budget</source>
        <translation>Presupuesto de razonamiento</translation>
    </message>
    <message>
        <source>The most tokens that the model may think for, before it has to answer.</source>
        <translation>El máximo de tokens que el modelo puede pensar antes de responder.</translation>
    </message>
    <message>
        <source>Address</source>
        <translation>Dirección</translation>
    </message>
    <message>
        <source>127.0.0.1 serves this PC alone. Any other address, such as 0.0.0.0, needs a key.</source>
        <translation>127.0.0.1 sirve solo a este PC. Cualquier otra dirección, como 0.0.0.0, necesita una clave.</translation>
    </message>
    <message>
        <source>Port</source>
        <translation>Puerto</translation>
    </message>
    <message>
        <source>The port to listen on; 0 takes a free one.</source>
        <translation>El puerto en el que escuchar; 0 toma uno libre.</translation>
    </message>
    <message>
        <source>API key</source>
        <translation>Clave de API</translation>
    </message>
    <message>
        <source>If there is one, every client must send it.</source>
        <translation>Si la hay, todo cliente debe enviarla.</translation>
    </message>
    <message>
        <source>Allowed origins</source>
        <translation>Orígenes permitidos</translation>
    </message>
    <message>
        <source>Web pages that may call it, such as http://localhost:3000.</source>
        <translation>Páginas web que pueden llamarla, como http://localhost:3000.</translation>
    </message>
    <message>
        <source>Steps in a turn</source>
        <translation>Pasos por turno</translation>
    </message>
    <message>
        <source>How often the model may call tools in a row, before it has to be told to go on.</source>
        <translation>Cuántas veces seguidas puede el modelo llamar a herramientas antes de que haya que pedirle que siga.</translation>
    </message>
</context>
<context>
    <name>Sentences</name>
    <message>
        <source>Ollama&apos;s port, {0}, is in use: close Ollama, or do without that port.</source>
        <translation>El puerto de Ollama, {0}, está en uso: cierra Ollama o prescinde de ese puerto.</translation>
    </message>
    <message>
        <source>Port {0} is in use by another program, or another Arclight: close that, or choose another port.</source>
        <translation>Otro programa u otro Arclight usa el puerto {0}: ciérralo o elige otro puerto.</translation>
    </message>
    <message>
        <source>The system keeps port {0} for itself: choose another, above 1023.</source>
        <translation>El sistema se reserva el puerto {0}: elige otro, mayor que 1023.</translation>
    </message>
    <message>
        <source>Arclight cannot listen on {0} ({1}): use one of this PC&apos;s own addresses, such as 127.0.0.1.</source>
        <translation>Arclight no puede escuchar en {0} ({1}): usa una dirección de este equipo, como 127.0.0.1.</translation>
    </message>
    <message>
        <source>Reading the project&apos;s files…</source>
        <translation>Leyendo los archivos del proyecto…</translation>
    </message>
    <message>
        <source>The project may be out of date.</source>
        <translation>Puede que el proyecto no esté al día.</translation>
    </message>
    <message>
        <source>Some of the project&apos;s files are still being read, so this answer lacks them.</source>
        <translation>Aún se están leyendo archivos del proyecto, y faltan en esta respuesta.</translation>
    </message>
    <message>
        <source>Searching the project…</source>
        <translation>Buscando en el proyecto…</translation>
    </message>
    <message>
        <source>Drawing the scanned pages…</source>
        <translation>Dibujando las páginas escaneadas…</translation>
    </message>
    <message>
        <source>{0} reads only text, so the {1} left out.</source>
        <translation>{0} solo lee texto; omitido: {1}.</translation>
    </message>
    <message>
        <source>Writing a call of {0}…</source>
        <translation>Escribiendo una llamada a {0}…</translation>
    </message>
    <message>
        <source>Looking at the picture…</source>
        <translation>Mirando la imagen…</translation>
    </message>
    <message>
        <source>Waiting for the model to finish other work…</source>
        <translation>Esperando a que el modelo acabe otra tarea…</translation>
    </message>
    <message>
        <source>Reading the conversation…</source>
        <translation>Leyendo la conversación…</translation>
    </message>
    <message>
        <source>The context is full, so the model no longer sees {0}.</source>
        <translation>El contexto está lleno, así que el modelo ya no ve {0}.</translation>
    </message>
    <message>
        <source>That conversation was deleted from the command line.</source>
        <translation>Esa conversación se borró desde la línea de órdenes.</translation>
    </message>
    <message>
        <source>Your message is back in {0}.</source>
        <translation>Tu mensaje ha vuelto a {0}.</translation>
    </message>
    <message>
        <source>The call was stopped before it gave a result.</source>
        <translation>La llamada se detuvo antes de dar un resultado.</translation>
    </message>
    <message>
        <source>The user did not allow this call.</source>
        <translation>No se permitió esta llamada.</translation>
    </message>
    <message>
        <source>Do not repeat it.</source>
        <translation>No debe repetirse.</translation>
    </message>
    <message>
        <source>A tool call is required, but there is no tool to call.</source>
        <translation>Se exige llamar a una herramienta, pero no hay ninguna.</translation>
    </message>
    <message>
        <source>The model has used the {0} that one turn may take.</source>
        <translation>El modelo ha agotado el límite de un turno: {0}.</translation>
    </message>
    <message>
        <source>The model goes on without it.</source>
        <translation>El modelo sigue sin él.</translation>
    </message>
    <message>
        <source>The reply was cut short within a call of {0}.</source>
        <translation>La respuesta se cortó en medio de una llamada a {0}.</translation>
    </message>
    <message>
        <source>Only the first {0} of {1} calls are made.</source>
        <translation>Solo se hacen las primeras {0} de {1} llamadas.</translation>
    </message>
    <message>
        <source>The tool failed, and did not say why.</source>
        <translation>La herramienta falló sin decir por qué.</translation>
    </message>
    <message>
        <source>The file of conversations is damaged: restore a backup, or start afresh.</source>
        <translation>El archivo de conversaciones está dañado: restaura una copia o empieza de nuevo.</translation>
    </message>
    <message>
        <source>Another program is using the file of conversations: let it end first.</source>
        <translation>Otro programa usa el archivo de conversaciones: deja que termine.</translation>
    </message>
    <message>
        <source>The disk is full: free some space to save conversations.</source>
        <translation>El disco está lleno: libera espacio para guardar las conversaciones.</translation>
    </message>
    <message>
        <source>The file of conversations cannot be used ({0}): check that its disk has space and that you may write there.</source>
        <translation>No se puede usar el archivo de conversaciones ({0}): comprueba que hay espacio y que puedes escribir ahí.</translation>
    </message>
    <message>
        <source>{0} is over {1} minutes long: split it.</source>
        <translation>{0} dura más de {1} minutos: divídelo.</translation>
    </message>
    <message>
        <source>{0} cannot be read: check the file.</source>
        <translation>No se puede leer {0}: revisa el archivo.</translation>
    </message>
    <message>
        <source>{0} is not sound of a known kind: save it as WAV, MP3, FLAC or Ogg Vorbis.</source>
        <translation>{0} no es un audio de tipo conocido: guárdalo como WAV, MP3, FLAC u Ogg Vorbis.</translation>
    </message>
    <message>
        <source>No microphone can be opened: connect one, and let apps use it.</source>
        <translation>No se puede abrir ningún micrófono: conecta uno y permite que las apps lo usen.</translation>
    </message>
    <message>
        <source>Whisper&apos;s size, for dictation.</source>
        <translation>El tamaño de Whisper, para el dictado.</translation>
    </message>
    <message>
        <source>A larger one hears better, and takes longer.</source>
        <translation>Uno mayor oye mejor y tarda más.</translation>
    </message>
    <message>
        <source>{0} has no {1} any more: update Arclight.</source>
        <translation>{0} ya no tiene {1}: actualiza Arclight.</translation>
    </message>
    <message>
        <source>The speech model cannot be saved ({0}): check the disk that holds {1}.</source>
        <translation>No se puede guardar el modelo de voz ({0}): revisa el disco de {1}.</translation>
    </message>
    <message>
        <source>The speech model {0}: try again, or delete {1} to fetch it anew.</source>
        <translation>El modelo de voz falló ({0}): reinténtalo o borra {1} para descargarlo de nuevo.</translation>
    </message>
    <message>
        <source>Scans go only to a model that sees, as far as a message has room for pictures.</source>
        <translation>Los escaneos solo van a un modelo que ve, mientras quepan imágenes en el mensaje.</translation>
    </message>
    <message>
        <source>{0}: left out {1}.</source>
        <translation>{0}: se omitió {1}.</translation>
    </message>
    <message>
        <source>{0} has no text on {1}.</source>
        <translation>{0} no tiene texto en {1}.</translation>
    </message>
    <message>
        <source>{0} holds no text: use another file.</source>
        <translation>{0} no contiene texto: usa otro archivo.</translation>
    </message>
    <message>
        <source>{0} takes over {1} GiB of memory to read: use a part of it.</source>
        <translation>Leer {0} requiere más de {1} GiB de memoria: usa una parte.</translation>
    </message>
    <message>
        <source>{0} cannot be read, since its reader {1}: save it again, or as text.</source>
        <translation>No se puede leer {0} ({1}): guárdalo de nuevo, o como texto.</translation>
    </message>
    <message>
        <source>That is no access token: copy the whole of it, which begins with hf_.</source>
        <translation>Eso no es un token de acceso: cópialo entero; empieza por hf_.</translation>
    </message>
    <message>
        <source>The token cannot be saved ({0}): check the disk that holds {1}.</source>
        <translation>No se puede guardar el token ({0}): revisa el disco de {1}.</translation>
    </message>
    <message>
        <source>This model is larger than the RAM.</source>
        <translation>Este modelo es mayor que la RAM.</translation>
    </message>
    <message>
        <source>A model for search.</source>
        <translation>Un modelo para búsquedas.</translation>
    </message>
    <message>
        <source>It runs on the processor, beside the chat model.</source>
        <translation>Funciona en el procesador, junto al modelo de chat.</translation>
    </message>
    <message>
        <source>The hub token has characters that no token has: copy it again.</source>
        <translation>El token del hub tiene caracteres no válidos: cópialo de nuevo.</translation>
    </message>
    <message>
        <source>The proxy in the environment cannot be used: HTTPS_PROXY and ALL_PROXY must begin with http://, https:// or socks5://.</source>
        <translation>No se puede usar el proxy del entorno: HTTPS_PROXY y ALL_PROXY deben empezar por http://, https:// o socks5://.</translation>
    </message>
    <message>
        <source>{0} refused the search: type the repository as owner/name.</source>
        <translation>{0} rechazó la búsqueda: escribe el repositorio como propietario/nombre.</translation>
    </message>
    <message>
        <source>Fetching {0} from {1} failed because {2}: check the connection and try again.</source>
        <translation>No se pudo obtener {0} de {1} ({2}): revisa la conexión y reinténtalo.</translation>
    </message>
    <message>
        <source>HF_HUB_OFFLINE forbids asking the hub: unset it.</source>
        <translation>HF_HUB_OFFLINE impide consultar el hub: quita la variable.</translation>
    </message>
    <message>
        <source>{0} is not a web address: correct HF_ENDPOINT.</source>
        <translation>{0} no es una dirección web: corrige HF_ENDPOINT.</translation>
    </message>
    <message>
        <source>No repository can have that name: check it.</source>
        <translation>Ningún repositorio puede llamarse así: revisa el nombre.</translation>
    </message>
    <message>
        <source>{0} did not answer as a model hub does: check HF_ENDPOINT, or whether this network wants you to sign in.</source>
        <translation>{0} no respondió como un hub de modelos: revisa HF_ENDPOINT, o si esta red pide iniciar sesión.</translation>
    </message>
    <message>
        <source>The hub lacks {0} or a file of it: check the name.</source>
        <translation>El hub no tiene {0} o alguno de sus archivos: revisa el nombre.</translation>
    </message>
    <message>
        <source>The hub answered {0} for {1}: try again later.</source>
        <translation>El hub respondió {0} para {1}: inténtalo más tarde.</translation>
    </message>
    <message>
        <source>The hub no longer takes your token, and refuses {0} without one: give a new token, or set HF_TOKEN.</source>
        <translation>El hub ya no acepta tu token y niega {0} sin él: indica uno nuevo o define HF_TOKEN.</translation>
    </message>
    <message>
        <source>The hub refused access to {0}: check the name, and for a gated or private model accept its terms on the hub and give your token, or set HF_TOKEN.</source>
        <translation>El hub negó el acceso a {0}: revisa el nombre y, si el modelo es restringido o privado, acepta sus condiciones en el hub e indica tu token o define HF_TOKEN.</translation>
    </message>
    <message>
        <source>The hub limits requests: try again in {0} seconds.</source>
        <translation>El hub limita las peticiones: reinténtalo en {0} segundos.</translation>
    </message>
    <message>
        <source>The hub limits requests: try again in {0} minutes.</source>
        <translation>El hub limita las peticiones: reinténtalo en {0} minutos.</translation>
    </message>
    <message>
        <source>Safetensors cannot be converted to {0}: choose {1}.</source>
        <translation>Los safetensors no se pueden convertir a {0}: elige {1}.</translation>
    </message>
    <message>
        <source>Another Arclight is holding the model library: close it.</source>
        <translation>Otro Arclight tiene ocupada la biblioteca de modelos: ciérralo.</translation>
    </message>
    <message>
        <source>{0} was written by a newer Arclight: update this one.</source>
        <translation>{0} lo escribió un Arclight más nuevo: actualiza este.</translation>
    </message>
    <message>
        <source>The list of models, {0}, is damaged: move it away, then add your models again.</source>
        <translation>La lista de modelos, {0}, está dañada: apártala y vuelve a añadir tus modelos.</translation>
    </message>
    <message>
        <source>Arclight keeps its downloads here.</source>
        <translation>Arclight guarda aquí sus descargas.</translation>
    </message>
    <message>
        <source>{0} is not a hub repository: give owner/name, or its link.</source>
        <translation>{0} no es un repositorio del hub: indica propietario/nombre o su enlace.</translation>
    </message>
    <message>
        <source>A GGUF file is used as it is: leave out the quant.</source>
        <translation>Un archivo GGUF se usa tal cual: omite la cuantización.</translation>
    </message>
    <message>
        <source>Choose a folder with GGUF files.</source>
        <translation>Elige una carpeta con archivos GGUF.</translation>
    </message>
    <message>
        <source>{0} holds no model that Arclight can run.</source>
        <translation>{0} no contiene ningún modelo que Arclight pueda ejecutar.</translation>
    </message>
    <message>
        <source>{0} is a folder: name a GGUF file, or use `models add`.</source>
        <translation>{0} es una carpeta: indica un archivo GGUF o usa `models add`.</translation>
    </message>
    <message>
        <source>{0} does not exist: check the path.</source>
        <translation>{0} no existe: revisa la ruta.</translation>
    </message>
    <message>
        <source>{0} is no file, name in the library or hub repository: see `models list`.</source>
        <translation>{0} no es un archivo, un nombre de la biblioteca ni un repositorio: consulta `models list`.</translation>
    </message>
    <message>
        <source>The library&apos;s folder, {0}, is not there: connect its drive, or choose the folder again.</source>
        <translation>Falta la carpeta de la biblioteca, {0}: conecta su unidad o vuelve a elegirla.</translation>
    </message>
    <message>
        <source>{0} is offline: connect the drive that holds {1}.</source>
        <translation>{0} no está disponible: conecta la unidad de {1}.</translation>
    </message>
    <message>
        <source>The library has no model named {0}: check the name.</source>
        <translation>La biblioteca no tiene ningún modelo llamado {0}: revisa el nombre.</translation>
    </message>
    <message>
        <source>The disk that holds {0} is full: make room and try again, and what has been fetched is kept.</source>
        <translation>El disco de {0} está lleno: libera espacio y reinténtalo; lo ya descargado se conserva.</translation>
    </message>
    <message>
        <source>The drive that holds {0} takes no file this large (FAT32 stops at 4 GiB): choose a library folder on another drive.</source>
        <translation>La unidad de {0} no admite archivos tan grandes (FAT32 llega a 4 GiB): elige una carpeta en otra unidad.</translation>
    </message>
    <message>
        <source>The library cannot use {0} ({1}): check the free space and the permissions, and that no other program has it open.</source>
        <translation>La biblioteca no puede usar {0} ({1}): revisa el espacio, los permisos y que ningún otro programa lo tenga abierto.</translation>
    </message>
    <message>
        <source>Its chat template is in Ollama&apos;s own format: to talk to it, download it from the hub.</source>
        <translation>Su plantilla de chat está en el formato propio de Ollama: para conversar con él, descárgalo del hub.</translation>
    </message>
    <message>
        <source>{0} needs a LoRA adapter: add {1} in the settings of its base model.</source>
        <translation>{0} necesita un adaptador LoRA: añade {1} en los ajustes de su modelo base.</translation>
    </message>
    <message>
        <source>Several models there are {0}: give one of {1} as the quant.</source>
        <translation>Hay varios modelos {0}: indica uno de {1} como cuantización.</translation>
    </message>
    <message>
        <source>The nearest model that it runs is {0}, at {1}.</source>
        <translation>El modelo más parecido que funciona es {0}, en {1}.</translation>
    </message>
    <message>
        <source>It has no chat template, so it can be measured but not talked to.</source>
        <translation>No tiene plantilla de chat, así que se puede medir pero no conversar con él.</translation>
    </message>
    <message>
        <source>{0} has the architecture {1}, which Arclight cannot run.</source>
        <translation>{0} tiene la arquitectura {1}, que Arclight no puede ejecutar.</translation>
    </message>
    <message>
        <source>{0} is the {1} of {2}: choose that file.</source>
        <translation>{0} acompaña a {2} como {1}: elige ese archivo.</translation>
    </message>
    <message>
        <source>It comes without its {0}.</source>
        <translation>Viene sin su {0}.</translation>
    </message>
    <message>
        <source>{0} has no {1}: choose the quant from {2}.</source>
        <translation>{0} no tiene {1}: elige la cuantización entre {2}.</translation>
    </message>
    <message>
        <source>{0} holds no model as GGUF or safetensors: choose another.</source>
        <translation>{0} no contiene ningún modelo GGUF ni safetensors: elige otro.</translation>
    </message>
    <message>
        <source>{0} lacks {1}: choose another quant.</source>
        <translation>A {0} le falta {1}: elige otra cuantización.</translation>
    </message>
    <message>
        <source>The hub&apos;s {0} is not the file that Arclight knows: to take it all the same, ask for {1}@main.</source>
        <translation>El {0} del hub no es el archivo que Arclight conoce: para usarlo igualmente, pide {1}@main.</translation>
    </message>
    <message>
        <source>This model needs {0} GiB more in {1}, and {2} GiB are free: make room, or choose a library folder on another drive.</source>
        <translation>Este modelo necesita {0} GiB más en {1} y hay {2} GiB libres: libera espacio o elige una carpeta en otra unidad.</translation>
    </message>
    <message>
        <source>{0} arrived damaged twice, by the hub&apos;s own size and checksum: try again later or on another network.</source>
        <translation>{0} llegó dañado dos veces, según el tamaño y la suma del hub: inténtalo más tarde o en otra red.</translation>
    </message>
    <message>
        <source>Arclight met a fault ({0}): please report it, with {1}.</source>
        <translation>Arclight tuvo un fallo ({0}): infórmanos, adjuntando {1}.</translation>
    </message>
    <message>
        <source>Explain at length how a lighthouse works.</source>
        <translation>Explica con detalle cómo funciona un faro.</translation>
    </message>
    <message>
        <source>The model is not loaded, so nothing was measured.</source>
        <translation>El modelo no está cargado, así que no se midió nada.</translation>
    </message>
    <message>
        <source>Nothing was measured.</source>
        <translation>No se midió nada.</translation>
    </message>
    <message>
        <source>Choose a smaller quant or a smaller model: there is then less to read for each token.</source>
        <translation>Elige una cuantización o un modelo menor: así hay menos que leer por token.</translation>
    </message>
    <message>
        <source>Raise its ceiling, or switch it off.</source>
        <translation>Sube su tope o desactívalo.</translation>
    </message>
    <message>
        <source>The model rests for {0} of the time.</source>
        <translation>El modelo descansa el {0} del tiempo.</translation>
    </message>
    <message>
        <source>It is at {0} °C.</source>
        <translation>Está a {0} °C.</translation>
    </message>
    <message>
        <source>{0} has lowered its clock to keep cool.</source>
        <translation>{0} ha bajado su frecuencia para no calentarse.</translation>
    </message>
    <message>
        <source>Give the card more air: clear its dust, and raise its fan curve or the case&apos;s.</source>
        <translation>Ventila mejor la tarjeta: quítale el polvo y sube la curva de su ventilador o la de la caja.</translation>
    </message>
    <message>
        <source>RAM is full, and the system reads {0} MB/s back from swap.</source>
        <translation>La RAM está llena y el sistema lee {0} MB/s del intercambio.</translation>
    </message>
    <message>
        <source>Close other programs, or choose a smaller model.</source>
        <translation>Cierra otros programas o elige un modelo menor.</translation>
    </message>
    <message>
        <source>{0} of the experts picked are in VRAM.</source>
        <translation>El {0} de los expertos elegidos está en VRAM.</translation>
    </message>
    <message>
        <source>{0} of the time goes on waiting for reads from the model&apos;s file.</source>
        <translation>El {0} del tiempo se va en esperar lecturas del archivo del modelo.</translation>
    </message>
    <message>
        <source>{0} of the time goes on waiting for experts to cross the link.</source>
        <translation>El {0} del tiempo se va en esperar a que los expertos crucen el enlace.</translation>
    </message>
    <message>
        <source>{0} of the time goes on waiting for experts that the CPU computes.</source>
        <translation>El {0} del tiempo se va en esperar a los expertos que calcula la CPU.</translation>
    </message>
    <message>
        <source>{0} of the time goes on waiting for the other card.</source>
        <translation>El {0} del tiempo se va en esperar a la otra tarjeta.</translation>
    </message>
    <message>
        <source>The CPU runs {0} of {1} layers, which VRAM cannot hold.</source>
        <translation>La CPU ejecuta {0} de {1} capas, que no caben en la VRAM.</translation>
    </message>
    <message>
        <source>They take {0} of the time.</source>
        <translation>Ocupan el {0} del tiempo.</translation>
    </message>
    <message>
        <source>The model has to share the processor with other programs.</source>
        <translation>El modelo comparte el procesador con otros programas.</translation>
    </message>
    <message>
        <source>The largest stage is {0}, at {1}.</source>
        <translation>La etapa mayor es {0}, con un {1}.</translation>
    </message>
    <message>
        <source>Start a new conversation: each token attends to {0} others.</source>
        <translation>Empieza otra conversación: cada token atiende a otros {0}.</translation>
    </message>
    <message>
        <source>If the card&apos;s cooling and supply allow it, raise its power limit.</source>
        <translation>Si la refrigeración y la fuente lo permiten, sube el límite de potencia de la tarjeta.</translation>
    </message>
    <message>
        <source>{0} is held at its power limit.</source>
        <translation>{0} está en su límite de potencia.</translation>
    </message>
    <message>
        <source>Choose a smaller model, or one with experts, which computes less for each token.</source>
        <translation>Elige un modelo menor, o uno con expertos, que calcula menos por token.</translation>
    </message>
    <message>
        <source>Each step reads {0} of weights, at {1} GB/s: {2} of what the {3} delivered when the model was loaded.</source>
        <translation>Cada paso lee {0} de pesos, a {1} GB/s: el {2} de lo que dio la {3} al cargar el modelo.</translation>
    </message>
    <message>
        <source>Close the other programs that are using {0}% of the processor.</source>
        <translation>Cierra los otros programas que usan el {0} % del procesador.</translation>
    </message>
    <message>
        <source>Switch on Resizable BAR and Above 4G Decoding in the PC&apos;s firmware.</source>
        <translation>Activa Resizable BAR y Above 4G Decoding en el firmware del equipo.</translation>
    </message>
    <message>
        <source>Move {0} to a wider slot: it has {1} of its {2} PCIe lanes.</source>
        <translation>Pasa {0} a una ranura más ancha: tiene {1} de sus {2} líneas PCIe.</translation>
    </message>
    <message>
        <source>If the model fits on one card, choose that one in Settings.</source>
        <translation>Si el modelo cabe en una tarjeta, elígela en Ajustes.</translation>
    </message>
    <message>
        <source>Choose a smaller quant, so that more of the model fits in VRAM.</source>
        <translation>Elige una cuantización menor, para que quepa más del modelo en la VRAM.</translation>
    </message>
    <message>
        <source>Close the programs that hold {0} of VRAM, and reload the model.</source>
        <translation>Cierra los programas que ocupan {0} de VRAM y recarga el modelo.</translation>
    </message>
    <message>
        <source>Shorten the context in Settings: it holds {0} of VRAM.</source>
        <translation>Acorta el contexto en Ajustes: ocupa {0} de VRAM.</translation>
    </message>
    <message>
        <source>Half is {0} tokens.</source>
        <translation>La mitad son {0} tokens.</translation>
    </message>
    <message>
        <source>Move the model&apos;s file to a faster disk, such as an NVMe drive.</source>
        <translation>Mueve el archivo del modelo a un disco más rápido, como un NVMe.</translation>
    </message>
    <message>
        <source>Choose a quant that is {0} smaller, or free or add that much RAM.</source>
        <translation>Elige una cuantización {0} menor, o libera o añade esa RAM.</translation>
    </message>
    <message>
        <source>Choose {0} as the device in Settings.</source>
        <translation>Elige {0} como dispositivo en Ajustes.</translation>
    </message>
    <message>
        <source>If it is not offered, the diagnostics say why.</source>
        <translation>Si no aparece, el diagnóstico dice por qué.</translation>
    </message>
    <message>
        <source>Set Draft tokens back to automatic in Settings: a step can then give several tokens.</source>
        <translation>Vuelve a poner Tokens de borrador en automático en Ajustes: así un paso puede dar varios tokens.</translation>
    </message>
    <message>
        <source>The key has characters that no key has: copy it again.</source>
        <translation>La clave tiene caracteres no válidos: cópiala de nuevo.</translation>
    </message>
    <message>
        <source>{0} refused the request ({1}): check its key.</source>
        <translation>{0} rechazó la petición ({1}): revisa su clave.</translation>
    </message>
    <message>
        <source>{0} did not answer in time: check that it is running.</source>
        <translation>{0} no respondió a tiempo: comprueba que está en marcha.</translation>
    </message>
    <message>
        <source>{0} cannot be reached, or has broken off: check its address, and that it runs.</source>
        <translation>No se puede contactar con {0}, o cortó la conexión: revisa su dirección y que esté en marcha.</translation>
    </message>
    <message>
        <source>{0} answered: {1}.</source>
        <translation>{0} respondió: {1}.</translation>
    </message>
    <message>
        <source>{0} does not speak OpenAI&apos;s protocol: check its address.</source>
        <translation>{0} no habla el protocolo de OpenAI: revisa su dirección.</translation>
    </message>
    <message>
        <source>{0} has no model to chat with: load one there first.</source>
        <translation>{0} no tiene ningún modelo de chat: carga uno allí primero.</translation>
    </message>
    <message>
        <source>The model made no progress for {0} s{1}: try again, and if it recurs, see what `arclight doctor` says.</source>
        <translation>El modelo no avanzó durante {0} s{1}: reinténtalo y, si se repite, mira qué dice `arclight doctor`.</translation>
    </message>
    <message>
        <source>Only {0} MiB of RAM was left, so the model was freed before the PC began to swap: close other programs and try again, or choose a smaller model or context.</source>
        <translation>Solo quedaban {0} MiB de RAM, así que se liberó el modelo antes de que el equipo usara el intercambio: cierra otros programas y reinténtalo, o elige un modelo o un contexto menor.</translation>
    </message>
    <message>
        <source>{0}: the device no longer answers, so Arclight must start again.</source>
        <translation>{0}: el dispositivo ya no responde, así que Arclight debe reiniciarse.</translation>
    </message>
    <message>
        <source>{0} requests are waiting already: try again in a moment.</source>
        <translation>Ya hay {0} peticiones en espera: reinténtalo en un momento.</translation>
    </message>
    <message>
        <source>No model is loaded: choose one, then try again.</source>
        <translation>No hay ningún modelo cargado: elige uno y reinténtalo.</translation>
    </message>
    <message>
        <source>The list of releases at {0} cannot be read: check the network, or try later.</source>
        <translation>No se puede leer la lista de versiones en {0}: revisa la red o inténtalo más tarde.</translation>
    </message>
    <message>
        <source>The model computed NaN or infinity instead of an answer: its file may be damaged, so download it again, or try another device.</source>
        <translation>El modelo calculó NaN o infinito en vez de una respuesta: su archivo puede estar dañado; descárgalo de nuevo o prueba otro dispositivo.</translation>
    </message>
    <message>
        <source>The prompt has {0} tokens and the context holds {1}: shorten it, or choose a larger context.</source>
        <translation>El prompt tiene {0} tokens y el contexto admite {1}: acórtalo o elige un contexto mayor.</translation>
    </message>
    <message>
        <source>Input {0} {1}, and this model takes {2} tokens: split it into parts.</source>
        <translation>La entrada {0} es demasiado larga ({1}) y este modelo admite {2} tokens: divídela.</translation>
    </message>
    <message>
        <source>The draft head is left out: its memory does more good as it is used.</source>
        <translation>Se omite la cabeza de borrador: su memoria rinde más en otro uso.</translation>
    </message>
    <message>
        <source>All of it fits on {0}.</source>
        <translation>Cabe entero en {0}.</translation>
    </message>
    <message>
        <source>It runs on {0}, with {1} read from the disk.</source>
        <translation>Funciona en {0}; se lee del disco: {1}.</translation>
    </message>
    <message>
        <source>It runs on the processor, from RAM.</source>
        <translation>Funciona en el procesador, desde la RAM.</translation>
    </message>
    <message>
        <source>It runs on {0}, with {1}; the rest is in RAM.</source>
        <translation>Funciona en {0}, con {1}; el resto está en RAM.</translation>
    </message>
    <message>
        <source>With a context of {0} tokens the model needs at least {1} {2}, where there is room for {3}: {4}.</source>
        <translation>Con un contexto de {0} tokens el modelo necesita al menos {1} {2}, donde hay sitio para {3}: {4}.</translation>
    </message>
    <message>
        <source>The context is {0} of the model&apos;s {1} tokens, the largest that runs well here.</source>
        <translation>El contexto es de {0} de los {1} tokens del modelo, el mayor que funciona bien aquí.</translation>
    </message>
    <message>
        <source>The prompt chunk is cut to {0} tokens, to fit.</source>
        <translation>El tramo del prompt se reduce a {0} tokens, para que quepa.</translation>
    </message>
    <message>
        <source>The dense weights and the cache overfill the VRAM, so layers stay in RAM.</source>
        <translation>Los pesos densos y la caché desbordan la VRAM, así que hay capas que quedan en RAM.</translation>
    </message>
    <message>
        <source>{0} has no memory of its own, so what it holds counts as RAM.</source>
        <translation>{0} no tiene memoria propia, así que lo que guarda cuenta como RAM.</translation>
    </message>
    <message>
        <source>The free memory of {0} cannot be read, so the plan goes by its total.</source>
        <translation>No se puede leer la memoria libre de {0}, así que el plan usa la total.</translation>
    </message>
    <message>
        <source>{0} of {1} is left for its kernels and for other programs.</source>
        <translation>Se dejan {0} de {1} para sus kernels y otros programas.</translation>
    </message>
    <message>
        <source>The cache lies in RAM, with {0} tokens of it in VRAM.</source>
        <translation>La caché está en RAM, con {0} tokens en VRAM.</translation>
    </message>
    <message>
        <source>{0}, so the processor computes the experts that are not mirrored.</source>
        <translation>{0}, así que el procesador calcula los expertos sin espejo.</translation>
    </message>
    <message>
        <source>{0} is not a picture that Arclight reads: save it as {1} or {2}.</source>
        <translation>{0} no es una imagen que Arclight lea: guárdala como {1} o {2}.</translation>
    </message>
    <message>
        <source>{0} has {1} × {2} pixels, and the limit is {3} megapixels: scale it down or crop it.</source>
        <translation>{0} tiene {1} × {2} píxeles y el límite es de {3} megapíxeles: redúcela o recórtala.</translation>
    </message>
    <message>
        <source>{0} is not a file: choose a picture.</source>
        <translation>{0} no es un archivo: elige una imagen.</translation>
    </message>
    <message>
        <source>{0} cannot be read ({1}): check the path.</source>
        <translation>No se puede leer {0} ({1}): revisa la ruta.</translation>
    </message>
    <message>
        <source>{0} is empty: save or download it again.</source>
        <translation>{0} está vacío: guárdalo o descárgalo de nuevo.</translation>
    </message>
    <message>
        <source>{0} is over {1} MiB: save it as PNG or JPEG.</source>
        <translation>{0} supera los {1} MiB: guárdalo como PNG o JPEG.</translation>
    </message>
    <message>
        <source>{0} reads only text, or has no projector (an mmproj file) beside it: choose a model that sees.</source>
        <translation>{0} solo lee texto, o no tiene al lado un proyector (un archivo mmproj): elige un modelo que vea.</translation>
    </message>
    <message>
        <source>{0} is not a projector for {1}, since {2}: get this model&apos;s own mmproj file, or choose a model that sees.</source>
        <translation>{0} no es un proyector para {1} ({2}): consigue el mmproj de este modelo o elige uno que vea.</translation>
    </message>
    <message>
        <source>{0} was made for {1}, not for {2}: get the mmproj file from this model&apos;s own repository, or insist on this one with --mmproj.</source>
        <translation>{0} se hizo para {1}, no para {2}: consigue el mmproj del repositorio de este modelo, o fuerza este con --mmproj.</translation>
    </message>
    <message>
        <source>No Intel or NVIDIA driver gives readings{0}.</source>
        <translation>Ningún controlador de Intel o NVIDIA da lecturas{0}.</translation>
    </message>
    <message>
        <source>Level Zero, the driver through which Intel&apos;s cards compute, is missing.</source>
        <translation>Falta Level Zero, el controlador con el que calculan las tarjetas de Intel.</translation>
    </message>
    <message>
        <source>Install {0}, then start Arclight again.</source>
        <translation>Instala {0} y reinicia Arclight.</translation>
    </message>
    <message>
        <source>No graphics card gives readings.</source>
        <translation>Ninguna tarjeta gráfica da lecturas.</translation>
    </message>
    <message>
        <source>If this PC has one, install its driver and start Arclight again: {0} for Intel&apos;s, or NVIDIA&apos;s own.</source>
        <translation>Si este equipo tiene una, instala su controlador y reinicia Arclight: {0} para Intel, o el de NVIDIA.</translation>
    </message>
    <message>
        <source>Loading the model…</source>
        <translation>Cargando el modelo…</translation>
    </message>
    <message>
        <source>{0} reads only text, so the picture was left out.</source>
        <translation>{0} solo lee texto, así que se omitió la imagen.</translation>
    </message>
    <message>
        <source>{0} reads only text, so the pictures were left out.</source>
        <translation>{0} solo lee texto, así que se omitieron las imágenes.</translation>
    </message>
    <message>
        <source>{0} has no text on page {1}.</source>
        <translation>{0} no tiene texto en la página {1}.</translation>
    </message>
    <message>
        <source>{0} has no text on pages {1}.</source>
        <translation>{0} no tiene texto en las páginas {1}.</translation>
    </message>
    <message>
        <source>{0} has a password or copy protection: use an open copy.</source>
        <translation>{0} tiene contraseña o protección anticopia: usa una copia abierta.</translation>
    </message>
    <message>
        <source>{0} is damaged: save or fetch it again.</source>
        <translation>{0} está dañado: guárdalo o descárgalo de nuevo.</translation>
    </message>
    <message>
        <source>{0} is a projector, with which a model sees pictures: put it beside that model.</source>
        <translation>{0} es un proyector, con el que un modelo ve imágenes: ponlo junto a ese modelo.</translation>
    </message>
    <message>
        <source>{0} is a draft head, which makes a model faster: put it beside that model.</source>
        <translation>{0} es una cabeza de borrador, que acelera un modelo: ponla junto a ese modelo.</translation>
    </message>
    <message>
        <source>{0} is a LoRA adapter: add it in the settings of the model that it was trained on.</source>
        <translation>{0} es un adaptador LoRA: añádelo en los ajustes del modelo con el que se entrenó.</translation>
    </message>
    <message>
        <source>{0} holds a vocabulary and no weights: choose the model itself.</source>
        <translation>{0} contiene un vocabulario y ningún peso: elige el modelo en sí.</translation>
    </message>
    <message>
        <source>{0} of the experts</source>
        <translation>el {0} de los expertos</translation>
    </message>
    <message>
        <source>{0} of the experts in VRAM and {1}</source>
        <translation>el {1}, con el {0} de los expertos en VRAM</translation>
    </message>
    <message>
        <source>libze1 and libze-intel-gpu1</source>
        <translation>libze1 y libze-intel-gpu1</translation>
    </message>
    <message>
        <source>the Arc graphics driver</source>
        <translation>el controlador gráfico de Arc</translation>
    </message>
    <message>
        <source>projector</source>
        <translation>proyector</translation>
    </message>
    <message>
        <source>draft head</source>
        <translation>cabeza de borrador</translation>
    </message>
    <message>
        <source>the composer</source>
        <translation>la caja de texto</translation>
    </message>
    <message>
        <source>the composer of “{0}”</source>
        <translation>la caja de texto de «{0}»</translation>
    </message>
    <message>
        <source>the message</source>
        <translation>el mensaje</translation>
    </message>
    <message>
        <source>{0} messages</source>
        <translation>{0} mensajes</translation>
    </message>
    <message>
        <source>the oldest message</source>
        <translation>el mensaje más antiguo</translation>
    </message>
    <message>
        <source>the {0} oldest messages</source>
        <translation>los {0} mensajes más antiguos</translation>
    </message>
    <message>
        <source>{0} steps</source>
        <translation>{0} pasos</translation>
    </message>
    <message>
        <source>the processor</source>
        <translation>el procesador</translation>
    </message>
    <message>
        <source>{0} of the experts in VRAM</source>
        <translation>el {0} de los expertos en VRAM</translation>
    </message>
    <message>
        <source>{0} of {1} layers on the processor</source>
        <translation>{0} de {1} capas en el procesador</translation>
    </message>
    <message>
        <source>{0} of {1} layers on the processor and {2} of the experts in VRAM</source>
        <translation>{0} de {1} capas en el procesador y el {2} de los expertos en VRAM</translation>
    </message>
    <message>
        <source>of RAM</source>
        <translation>de RAM</translation>
    </message>
    <message>
        <source>choose a context of {0} tokens, which fits</source>
        <translation>elige un contexto de {0} tokens, que sí cabe</translation>
    </message>
    <message>
        <source>free {0} by closing other programs, or choose a model that much smaller</source>
        <translation>libera {0} cerrando otros programas, o elige un modelo menor en esa medida</translation>
    </message>
    <message>
        <source>it stopped answering</source>
        <translation>dejó de responder</translation>
    </message>
    <message>
        <source>it could not be reached ({0})</source>
        <translation>inaccesible: {0}</translation>
    </message>
    <message>
        <source>the connection broke</source>
        <translation>se cortó la conexión</translation>
    </message>
    <message>
        <source>it answered with error {0}</source>
        <translation>error {0}</translation>
    </message>
</context>
</TS>
