<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" language="de">
<context>
    <name>Arclight</name>
    <message>
        <source>Load a model first, so that these can hold its context.</source>
        <translation>Lade zuerst ein Modell, damit hier sein Kontext steht.</translation>
    </message>
    <message>
        <source>Let requests switch models</source>
        <translation>Anfragen dürfen das Modell wechseln</translation>
    </message>
    <message>
        <source>Use Ollama&apos;s port too</source>
        <translation>Auch Ollamas Port verwenden</translation>
    </message>
    <message>
        <source>It is on, but has no model to answer with: choose one on the Models page.</source>
        <translation>Sie ist an, hat aber kein Modell: Wähle eines auf der Seite Modelle.</translation>
    </message>
    <message>
        <source>None yet. Their prompts are never shown or logged.</source>
        <translation>Noch keine. Ihre Prompts werden nie angezeigt oder protokolliert.</translation>
    </message>
    <message>
        <source>Serve the API</source>
        <translation>API bereitstellen</translation>
    </message>
    <message>
        <source>Off. Nothing listens until you switch it on.</source>
        <translation>Aus. Nichts lauscht, bis du sie einschaltest.</translation>
    </message>
    <message>
        <source>programs on this PC</source>
        <translation>Programmen auf diesem PC</translation>
    </message>
    <message>
        <source>the network, with the key</source>
        <translation>dem Netzwerk, mit dem Schlüssel</translation>
    </message>
    <message>
        <source>{0} answers {1}.</source>
        <translation>{0} antwortet {1}.</translation>
    </message>
    <message>
        <source>Recent requests</source>
        <translation>Letzte Anfragen</translation>
    </message>
    <message>
        <source>Examples and agents</source>
        <translation>Beispiele und Agenten</translation>
    </message>
    <message>
        <source>Copy the {0} address</source>
        <translation>{0}-Adresse kopieren</translation>
    </message>
    <message>
        <source>{0} base URL</source>
        <translation>{0}-Basis-URL</translation>
    </message>
    <message>
        <source>Starting…</source>
        <translation>Startet…</translation>
    </message>
    <message>
        <source>It could not start.</source>
        <translation>Sie konnte nicht starten.</translation>
    </message>
    <message>
        <source>Lets editors, scripts and coding agents use the loaded model.</source>
        <translation>Lässt Editoren, Skripte und Coding-Agenten das geladene Modell nutzen.</translation>
    </message>
    <message>
        <source>Settings</source>
        <translation>Einstellungen</translation>
    </message>
    <message>
        <source>Make a key</source>
        <translation>Schlüssel erzeugen</translation>
    </message>
    <message>
        <source>None</source>
        <translation>Keine</translation>
    </message>
    <message>
        <source>Time</source>
        <translation>Zeit</translation>
    </message>
    <message>
        <source>Client</source>
        <translation>Client</translation>
    </message>
    <message>
        <source>Request</source>
        <translation>Anfrage</translation>
    </message>
    <message>
        <source>Result</source>
        <translation>Ergebnis</translation>
    </message>
    <message>
        <source>Cached</source>
        <translation>Im Cache</translation>
    </message>
    <message>
        <source>Out</source>
        <translation>Ausgabe</translation>
    </message>
    <message>
        <source>Took</source>
        <translation>Dauer</translation>
    </message>
    <message>
        <source>Done</source>
        <translation>Fertig</translation>
    </message>
    <message>
        <source>Called tools</source>
        <translation>Werkzeuge aufgerufen</translation>
    </message>
    <message>
        <source>Cut short</source>
        <translation>Abgeschnitten</translation>
    </message>
    <message>
        <source>Too long</source>
        <translation>Zu lang</translation>
    </message>
    <message>
        <source>Wrong key</source>
        <translation>Falscher Schlüssel</translation>
    </message>
    <message>
        <source>The API did not start. {0}</source>
        <translation>Die API ist nicht gestartet. {0}</translation>
    </message>
    <message>
        <source> {0} more were left out too.</source>
        <translation> {0} weitere wurden ebenfalls ausgelassen.</translation>
    </message>
    <message>
        <source>Left out: {0}{1}</source>
        <translation>Ausgelassen: {0}{1}</translation>
    </message>
    <message>
        <source>This tool has changed since you allowed it.</source>
        <translation>Dieses Werkzeug hat sich geändert, seit du es erlaubt hast.</translation>
    </message>
    <message>
        <source>Allow once</source>
        <translation>Einmal erlauben</translation>
    </message>
    <message>
        <source>For this chat</source>
        <translation>Für diesen Chat</translation>
    </message>
    <message>
        <source>Always</source>
        <translation>Immer</translation>
    </message>
    <message>
        <source>Allowed once</source>
        <translation>Einmal erlaubt</translation>
    </message>
    <message>
        <source>Allowed for this chat</source>
        <translation>Für diesen Chat erlaubt</translation>
    </message>
    <message>
        <source>Always allowed</source>
        <translation>Immer erlaubt</translation>
    </message>
    <message>
        <source>Edited</source>
        <translation>Bearbeitet</translation>
    </message>
    <message>
        <source>Stopped</source>
        <translation>Gestoppt</translation>
    </message>
    <message>
        <source>Running…</source>
        <translation>Läuft…</translation>
    </message>
    <message>
        <source>A call of {0}</source>
        <translation>Ein Aufruf von {0}</translation>
    </message>
    <message>
        <source> Its server says: “{0}”</source>
        <translation> Sein Server sagt: „{0}“</translation>
    </message>
    <message>
        <source>The model wants to run {0}, of {1}.{2}</source>
        <translation>Das Modell möchte {0} von {1} ausführen.{2}</translation>
    </message>
    <message>
        <source>Waits for you</source>
        <translation>Wartet auf dich</translation>
    </message>
    <message>
        <source>Arguments</source>
        <translation>Argumente</translation>
    </message>
    <message>
        <source>Regenerate</source>
        <translation>Neu erzeugen</translation>
    </message>
    <message>
        <source>Show all</source>
        <translation>Alles anzeigen</translation>
    </message>
    <message>
        <source>The model got only its start.</source>
        <translation>Das Modell hat nur den Anfang erhalten.</translation>
    </message>
    <message>
        <source>Continue</source>
        <translation>Fortsetzen</translation>
    </message>
    <message>
        <source>Fold the call</source>
        <translation>Aufruf einklappen</translation>
    </message>
    <message>
        <source>Unfold the call</source>
        <translation>Aufruf ausklappen</translation>
    </message>
    <message>
        <source>Deny</source>
        <translation>Ablehnen</translation>
    </message>
    <message>
        <source>Default effort</source>
        <translation>Standardaufwand</translation>
    </message>
    <message>
        <source>Low effort</source>
        <translation>Wenig Aufwand</translation>
    </message>
    <message>
        <source>Medium effort</source>
        <translation>Mittlerer Aufwand</translation>
    </message>
    <message>
        <source>High effort</source>
        <translation>Hoher Aufwand</translation>
    </message>
    <message>
        <source>Low detail</source>
        <translation>Wenig Details</translation>
    </message>
    <message>
        <source>Standard detail</source>
        <translation>Normale Details</translation>
    </message>
    <message>
        <source>Full detail</source>
        <translation>Alle Details</translation>
    </message>
    <message>
        <source>Message, or drop a picture or a file</source>
        <translation>Nachricht schreiben, oder Bild oder Datei ablegen</translation>
    </message>
    <message>
        <source>Message</source>
        <translation>Nachricht</translation>
    </message>
    <message>
        <source>Think</source>
        <translation>Denken</translation>
    </message>
    <message>
        <source>Reasoning effort</source>
        <translation>Denkaufwand</translation>
    </message>
    <message>
        <source>Picture detail</source>
        <translation>Bilddetails</translation>
    </message>
    <message>
        <source>More detail reads small print better, and takes longer</source>
        <translation>Mehr Details helfen bei kleiner Schrift und dauern länger</translation>
    </message>
    <message>
        <source>About how many tokens of the model&apos;s context this chat takes</source>
        <translation>Wie viele Token des Kontexts dieser Chat etwa belegt</translation>
    </message>
    <message>
        <source>Send</source>
        <translation>Senden</translation>
    </message>
    <message>
        <source>Attach a picture or a file</source>
        <translation>Bild oder Datei anhängen</translation>
    </message>
    <message>
        <source>Attach pictures or documents</source>
        <translation>Bilder oder Dokumente anhängen</translation>
    </message>
    <message>
        <source>Message, which goes to {0}</source>
        <translation>Nachricht, die an {0} geht</translation>
    </message>
    <message>
        <source>That is over {0} characters: paste a part of it.</source>
        <translation>Das sind über {0} Zeichen: Füge einen Teil ein.</translation>
    </message>
    <message>
        <source>Get a model first</source>
        <translation>Hol dir zuerst ein Modell</translation>
    </message>
    <message>
        <source>Stop</source>
        <translation>Stopp</translation>
    </message>
    <message>
        <source>Transcript of {0}</source>
        <translation>Transkript von {0}</translation>
    </message>
    <message>
        <source>Dictation is ready: click the microphone, or hold F8.</source>
        <translation>Das Diktat ist bereit: Klicke auf das Mikrofon oder halte F8.</translation>
    </message>
    <message>
        <source>No words were heard: check the microphone, or the file.</source>
        <translation>Es waren keine Wörter zu hören: Prüfe das Mikrofon oder die Datei.</translation>
    </message>
    <message>
        <source>Dictate</source>
        <translation>Diktieren</translation>
    </message>
    <message>
        <source>Get it</source>
        <translation>Holen</translation>
    </message>
    <message>
        <source>Cancel the dictation</source>
        <translation>Diktat abbrechen</translation>
    </message>
    <message>
        <source>Fetching the speech model…</source>
        <translation>Sprachmodell wird geholt…</translation>
    </message>
    <message>
        <source>Dictation</source>
        <translation>Diktat</translation>
    </message>
    <message>
        <source>Transcribing {0}…</source>
        <translation>{0} wird transkribiert…</translation>
    </message>
    <message>
        <source>Transcribing…</source>
        <translation>Wird transkribiert…</translation>
    </message>
    <message>
        <source>End the dictation</source>
        <translation>Diktat beenden</translation>
    </message>
    <message>
        <source>Listening…</source>
        <translation>Hört zu…</translation>
    </message>
    <message>
        <source>Opening the microphone…</source>
        <translation>Mikrofon wird geöffnet…</translation>
    </message>
    <message>
        <source>Dictation needs Whisper ({0}), which then runs on this PC.</source>
        <translation>Das Diktat braucht Whisper ({0}), das dann auf diesem PC läuft.</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>Abbrechen</translation>
    </message>
    <message>
        <source>Edit the message</source>
        <translation>Nachricht bearbeiten</translation>
    </message>
    <message>
        <source>Interrupted</source>
        <translation>Unterbrochen</translation>
    </message>
    <message>
        <source>Reached the reply length</source>
        <translation>Antwortlänge erreicht</translation>
    </message>
    <message>
        <source>The context is full</source>
        <translation>Der Kontext ist voll</translation>
    </message>
    <message>
        <source>Model</source>
        <translation>Modell</translation>
    </message>
    <message>
        <source>Prompt</source>
        <translation>Prompt</translation>
    </message>
    <message>
        <source>Reused</source>
        <translation>Wiederverwendet</translation>
    </message>
    <message>
        <source>New</source>
        <translation>Neu</translation>
    </message>
    <message>
        <source>Reply</source>
        <translation>Antwort</translation>
    </message>
    <message>
        <source>{0} of the prompt, from the cache</source>
        <translation>{0} des Prompts, aus dem Cache</translation>
    </message>
    <message>
        <source>After {0}</source>
        <translation>Nach {0}</translation>
    </message>
    <message>
        <source>{0} accepted, {1} of {2}</source>
        <translation>{0} angenommen, {1} von {2}</translation>
    </message>
    <message>
        <source>{0}, by the GPU&apos;s {1}</source>
        <translation>{0}, gemessen an der GPU ({1})</translation>
    </message>
    <message>
        <source>First token</source>
        <translation>Erstes Token</translation>
    </message>
    <message>
        <source>Drafts</source>
        <translation>Entwürfe</translation>
    </message>
    <message>
        <source>Energy</source>
        <translation>Energie</translation>
    </message>
    <message>
        <source>Left out</source>
        <translation>Ausgelassen</translation>
    </message>
    <message>
        <source>{0} to first</source>
        <translation>{0} bis zum ersten</translation>
    </message>
    <message>
        <source>, read at {0} tok/s</source>
        <translation>, gelesen mit {0} tok/s</translation>
    </message>
    <message>
        <source>, written at {0} tok/s</source>
        <translation>, geschrieben mit {0} tok/s</translation>
    </message>
    <message>
        <source>Find in this chat</source>
        <translation>In diesem Chat suchen</translation>
    </message>
    <message>
        <source>{0} of {1}</source>
        <translation>{0} von {1}</translation>
    </message>
    <message>
        <source>No match</source>
        <translation>Kein Treffer</translation>
    </message>
    <message>
        <source>Earlier match</source>
        <translation>Vorheriger Treffer</translation>
    </message>
    <message>
        <source>Later match</source>
        <translation>Nächster Treffer</translation>
    </message>
    <message>
        <source>Close the search</source>
        <translation>Suche schließen</translation>
    </message>
    <message>
        <source>Pasted text</source>
        <translation>Eingefügter Text</translation>
    </message>
    <message>
        <source>Pasted picture</source>
        <translation>Eingefügtes Bild</translation>
    </message>
    <message>
        <source>Only the picture&apos;s address came with that: copy the picture itself and paste it, or save it first.</source>
        <translation>Es kam nur die Adresse des Bildes an: Kopiere das Bild selbst und füge es ein, oder speichere es zuerst.</translation>
    </message>
    <message>
        <source>{0} is cut short: copy it again.</source>
        <translation>{0} ist unvollständig: Kopiere es erneut.</translation>
    </message>
    <message>
        <source>System prompt</source>
        <translation>Systemprompt</translation>
    </message>
    <message>
        <source>End the temporary chat</source>
        <translation>Temporären Chat beenden</translation>
    </message>
    <message>
        <source>End the temporary chat. Nothing of it is kept.</source>
        <translation>Temporären Chat beenden. Nichts davon bleibt erhalten.</translation>
    </message>
    <message>
        <source>Loading the model</source>
        <translation>Modell wird geladen</translation>
    </message>
    <message>
        <source>Choose a model</source>
        <translation>Modell wählen</translation>
    </message>
    <message>
        <source>Get more models…</source>
        <translation>Weitere Modelle holen…</translation>
    </message>
    <message>
        <source>Remote</source>
        <translation>Remote</translation>
    </message>
    <message>
        <source>Project: {0}</source>
        <translation>Projekt: {0}</translation>
    </message>
    <message>
        <source>Downloading</source>
        <translation>Lädt herunter</translation>
    </message>
    <message>
        <source>Failed</source>
        <translation>Fehlgeschlagen</translation>
    </message>
    <message>
        <source>Paused</source>
        <translation>Pausiert</translation>
    </message>
    <message>
        <source>offline</source>
        <translation>offline</translation>
    </message>
    <message>
        <source>Free the GPU</source>
        <translation>GPU freigeben</translation>
    </message>
    <message>
        <source>Chat settings</source>
        <translation>Chat-Einstellungen</translation>
    </message>
    <message>
        <source>Show or hide the graphs</source>
        <translation>Diagramme ein- oder ausblenden</translation>
    </message>
    <message>
        <source>Offline: connect its drive, or choose another</source>
        <translation>Offline: Schließe sein Laufwerk an oder wähle ein anderes</translation>
    </message>
    <message>
        <source>Unload</source>
        <translation>Entladen</translation>
    </message>
    <message>
        <source>Cancel loading</source>
        <translation>Laden abbrechen</translation>
    </message>
    <message>
        <source>Loading</source>
        <translation>Lädt</translation>
    </message>
    <message>
        <source>Not loaded: your next message loads it</source>
        <translation>Nicht geladen: Deine nächste Nachricht lädt es</translation>
    </message>
    <message>
        <source>Pictures</source>
        <translation>Bilder</translation>
    </message>
    <message>
        <source>A message takes {0} pictures and {1} files: send the rest in the next.</source>
        <translation>Eine Nachricht fasst {0} Bilder und {1} Dateien: Sende den Rest mit der nächsten.</translation>
    </message>
    <message>
        <source>Stop reading the file</source>
        <translation>Lesen der Datei abbrechen</translation>
    </message>
    <message>
        <source>Reading {0}…</source>
        <translation>{0} wird gelesen…</translation>
    </message>
    <message>
        <source>Reading the file</source>
        <translation>Datei wird gelesen</translation>
    </message>
    <message>
        <source>Save</source>
        <translation>Speichern</translation>
    </message>
    <message>
        <source>Edit</source>
        <translation>Bearbeiten</translation>
    </message>
    <message>
        <source>Delete from here</source>
        <translation>Ab hier löschen</translation>
    </message>
    <message>
        <source>Text</source>
        <translation>Text</translation>
    </message>
    <message>
        <source>Thought for {0}</source>
        <translation>{0} nachgedacht</translation>
    </message>
    <message>
        <source>Reasoning</source>
        <translation>Gedankengang</translation>
    </message>
    <message>
        <source>the summary stands for it</source>
        <translation>die Zusammenfassung ersetzt es</translation>
    </message>
    <message>
        <source>the context is full</source>
        <translation>der Kontext ist voll</translation>
    </message>
    <message>
        <source>The model no longer sees what is above: {0}</source>
        <translation>Das Modell sieht das Obige nicht mehr: {0}</translation>
    </message>
    <message>
        <source>Your message</source>
        <translation>Deine Nachricht</translation>
    </message>
    <message>
        <source>The model&apos;s reply</source>
        <translation>Die Antwort des Modells</translation>
    </message>
    <message>
        <source>Previous version</source>
        <translation>Vorherige Version</translation>
    </message>
    <message>
        <source>Next version</source>
        <translation>Nächste Version</translation>
    </message>
    <message>
        <source>Copy</source>
        <translation>Kopieren</translation>
    </message>
    <message>
        <source>Thinking · {0} s</source>
        <translation>Denkt · {0} s</translation>
    </message>
    <message>
        <source>Get a reply</source>
        <translation>Antwort holen</translation>
    </message>
    <message>
        <source>Statistics</source>
        <translation>Statistik</translation>
    </message>
    <message>
        <source>Picture: {0}</source>
        <translation>Bild: {0}</translation>
    </message>
    <message>
        <source>Picture</source>
        <translation>Bild</translation>
    </message>
    <message>
        <source>Close</source>
        <translation>Schließen</translation>
    </message>
    <message>
        <source>{0} characters</source>
        <translation>{0} Zeichen</translation>
    </message>
    <message>
        <source>Text of the file</source>
        <translation>Text der Datei</translation>
    </message>
    <message>
        <source>The first {0} of {1}</source>
        <translation>Die ersten {0} von {1}</translation>
    </message>
    <message>
        <source>File</source>
        <translation>Datei</translation>
    </message>
    <message>
        <source>Copy the whole text</source>
        <translation>Ganzen Text kopieren</translation>
    </message>
    <message>
        <source>Close the hint</source>
        <translation>Hinweis schließen</translation>
    </message>
    <message>
        <source> It gets only the names of the pictures in this chat.</source>
        <translation> Es erhält nur die Namen der Bilder in diesem Chat.</translation>
    </message>
    <message>
        <source>Switch to {0}</source>
        <translation>Zu {0} wechseln</translation>
    </message>
    <message>
        <source>Get SmolVLM, which sees ({0})</source>
        <translation>SmolVLM holen, das sehen kann ({0})</translation>
    </message>
    <message>
        <source>Put before the system prompt</source>
        <translation>Vor dem Systemprompt eingefügt</translation>
    </message>
    <message>
        <source>Put before your message</source>
        <translation>Vor deiner Nachricht eingefügt</translation>
    </message>
    <message>
        <source>Sources</source>
        <translation>Quellen</translation>
    </message>
    <message>
        <source>Text of the source</source>
        <translation>Text der Quelle</translation>
    </message>
    <message>
        <source>Open the file</source>
        <translation>Datei öffnen</translation>
    </message>
    <message>
        <source>The files were given whole.</source>
        <translation>Die Dateien wurden vollständig übergeben.</translation>
    </message>
    <message>
        <source>Passages were found by search.</source>
        <translation>Die Passagen wurden per Suche gefunden.</translation>
    </message>
    <message>
        <source>Copy the text</source>
        <translation>Text kopieren</translation>
    </message>
    <message>
        <source>Source {0}: {1}</source>
        <translation>Quelle {0}: {1}</translation>
    </message>
    <message>
        <source>What the model was given</source>
        <translation>Was das Modell erhalten hat</translation>
    </message>
    <message>
        <source>Exactly as it was sent</source>
        <translation>Genau wie gesendet</translation>
    </message>
    <message>
        <source>Open its folder</source>
        <translation>Ordner öffnen</translation>
    </message>
    <message>
        <source>{0}, part {1}</source>
        <translation>{0}, Teil {1}</translation>
    </message>
    <message>
        <source>Nothing</source>
        <translation>Nichts</translation>
    </message>
    <message>
        <source>The project had neither instructions nor any text.</source>
        <translation>Das Projekt hatte weder Anweisungen noch Text.</translation>
    </message>
    <message>
        <source>{0} cannot be opened: it may have been moved.</source>
        <translation>{0} lässt sich nicht öffnen: Vielleicht wurde es verschoben.</translation>
    </message>
    <message>
        <source>Conversation</source>
        <translation>Unterhaltung</translation>
    </message>
    <message>
        <source>Go to the end</source>
        <translation>Zum Ende</translation>
    </message>
    <message>
        <source>Read as {0}</source>
        <translation>Gelesen als {0}</translation>
    </message>
    <message>
        <source>File: {0}</source>
        <translation>Datei: {0}</translation>
    </message>
    <message>
        <source>Reading the picture</source>
        <translation>Bild wird gelesen</translation>
    </message>
    <message>
        <source>Reading…</source>
        <translation>Liest…</translation>
    </message>
    <message>
        <source>Show the text of {0}</source>
        <translation>Text von {0} anzeigen</translation>
    </message>
    <message>
        <source>Remove the picture</source>
        <translation>Bild entfernen</translation>
    </message>
    <message>
        <source>Remove the file</source>
        <translation>Datei entfernen</translation>
    </message>
    <message>
        <source>In part</source>
        <translation>Teilweise</translation>
    </message>
    <message>
        <source>An empty field takes the model&apos;s recommended value, or else Arclight&apos;s.</source>
        <translation>Ein leeres Feld nimmt den empfohlenen Wert des Modells, sonst den von Arclight.</translation>
    </message>
    <message>
        <source>Model&apos;s defaults</source>
        <translation>Vorgaben des Modells</translation>
    </message>
    <message>
        <source>Precise</source>
        <translation>Präzise</translation>
    </message>
    <message>
        <source>Creative</source>
        <translation>Kreativ</translation>
    </message>
    <message>
        <source>How the model should behave in this chat</source>
        <translation>Wie sich das Modell in diesem Chat verhalten soll</translation>
    </message>
    <message>
        <source>Preset</source>
        <translation>Vorlage</translation>
    </message>
    <message>
        <source>Use a preset</source>
        <translation>Vorlage verwenden</translation>
    </message>
    <message>
        <source>Delete the preset</source>
        <translation>Vorlage löschen</translation>
    </message>
    <message>
        <source>Name of a new preset</source>
        <translation>Name einer neuen Vorlage</translation>
    </message>
    <message>
        <source>Save as a preset named…</source>
        <translation>Als Vorlage speichern unter…</translation>
    </message>
    <message>
        <source>Apply</source>
        <translation>Anwenden</translation>
    </message>
    <message>
        <source>Sampling</source>
        <translation>Sampling</translation>
    </message>
    <message>
        <source>Explain</source>
        <translation>Erklären</translation>
    </message>
    <message>
        <source>Code</source>
        <translation>Code</translation>
    </message>
    <message>
        <source>Write</source>
        <translation>Schreiben</translation>
    </message>
    <message>
        <source>Explain in a few sentences why the sky is blue.</source>
        <translation>Erkläre in wenigen Sätzen, warum der Himmel blau ist.</translation>
    </message>
    <message>
        <source>Write a Python function that checks whether a number is prime.</source>
        <translation>Schreibe eine Python-Funktion, die prüft, ob eine Zahl prim ist.</translation>
    </message>
    <message>
        <source>Write a short poem about a lighthouse.</source>
        <translation>Schreibe ein kurzes Gedicht über einen Leuchtturm.</translation>
    </message>
    <message>
        <source>Get a better model than the starter</source>
        <translation>Ein besseres Modell als das Einstiegsmodell holen</translation>
    </message>
    <message>
        <source>What you send goes to {0}, where this model runs.</source>
        <translation>Was du sendest, geht an {0}, wo dieses Modell läuft.</translation>
    </message>
    <message>
        <source>What shall we talk about?</source>
        <translation>Worüber wollen wir sprechen?</translation>
    </message>
    <message>
        <source>A temporary chat</source>
        <translation>Ein temporärer Chat</translation>
    </message>
    <message>
        <source>Nothing of it is stored. It goes when you end it, or quit.</source>
        <translation>Nichts davon wird gespeichert. Er verschwindet, wenn du ihn oder Arclight beendest.</translation>
    </message>
    <message>
        <source>Ask about its files. Answers cite their sources.</source>
        <translation>Frag nach seinen Dateien. Antworten nennen ihre Quellen.</translation>
    </message>
    <message>
        <source>Everything you write stays on this PC.</source>
        <translation>Alles, was du schreibst, bleibt auf diesem PC.</translation>
    </message>
    <message>
        <source>Welcome to Arclight</source>
        <translation>Willkommen bei Arclight</translation>
    </message>
    <message>
        <source>Chat with language models that run on your own PC.</source>
        <translation>Chatte mit Sprachmodellen, die auf deinem eigenen PC laufen.</translation>
    </message>
    <message>
        <source>Pick one from the menu above, and then ask away.</source>
        <translation>Wähle eines im Menü oben und frag drauflos.</translation>
    </message>
    <message>
        <source>Both read your latest conversations, and the smaller one&apos;s choice of each next token is checked against the larger one&apos;s. Other replies wait meanwhile.</source>
        <translation>Beide lesen deine letzten Unterhaltungen, und jedes nächste Token des kleineren wird mit dem des größeren verglichen. Andere Antworten warten so lange.</translation>
    </message>
    <message>
        <source>Choose two quants of one model to measure how often they pick the same token.</source>
        <translation>Wähle zwei Quantisierungen eines Modells, um zu messen, wie oft sie dasselbe Token wählen.</translation>
    </message>
    <message>
        <source>Measure</source>
        <translation>Messen</translation>
    </message>
    <message>
        <source>Progress of the measurement</source>
        <translation>Fortschritt der Messung</translation>
    </message>
    <message>
        <source>What does the smaller quant lose?</source>
        <translation>Was verliert die kleinere Quantisierung?</translation>
    </message>
    <message>
        <source>There is no conversation to measure on yet: have a chat first.</source>
        <translation>Es gibt noch keine Unterhaltung zum Messen: Chatte zuerst.</translation>
    </message>
    <message>
        <source>Mean KL divergence: {0}. {1}</source>
        <translation>Mittlere KL-Divergenz: {0}. {1}</translation>
    </message>
    <message>
        <source>It takes two models to compare: get another on the Models page.</source>
        <translation>Zum Vergleichen braucht es zwei Modelle: Hol dir ein weiteres auf der Seite Modelle.</translation>
    </message>
    <message>
        <source>Prompt for both</source>
        <translation>Prompt für beide</translation>
    </message>
    <message>
        <source>Ask both</source>
        <translation>Beide fragen</translation>
    </message>
    <message>
        <source>Send to both</source>
        <translation>An beide senden</translation>
    </message>
    <message>
        <source>Remote: {0}</source>
        <translation>Remote: {0}</translation>
    </message>
    <message>
        <source>First model</source>
        <translation>Erstes Modell</translation>
    </message>
    <message>
        <source>Second model</source>
        <translation>Zweites Modell</translation>
    </message>
    <message>
        <source>Stop both</source>
        <translation>Beide stoppen</translation>
    </message>
    <message>
        <source>Compare</source>
        <translation>Vergleichen</translation>
    </message>
    <message>
        <source>Its reply will appear here.</source>
        <translation>Seine Antwort erscheint hier.</translation>
    </message>
    <message>
        <source>Loading… {0}</source>
        <translation>Lädt… {0}</translation>
    </message>
    <message>
        <source>Writing…</source>
        <translation>Schreibt…</translation>
    </message>
    <message>
        <source>Reading the prompt…</source>
        <translation>Liest den Prompt…</translation>
    </message>
    <message>
        <source>No reading of energy</source>
        <translation>Energie unbekannt</translation>
    </message>
    <message>
        <source>Waiting for its turn…</source>
        <translation>Wartet, bis es dran ist…</translation>
    </message>
    <message>
        <source>JSON, with every branch (*.json)</source>
        <translation>JSON, mit allen Zweigen (*.json)</translation>
    </message>
    <message>
        <source>Pinned</source>
        <translation>Angeheftet</translation>
    </message>
    <message>
        <source>Conversations</source>
        <translation>Unterhaltungen</translation>
    </message>
    <message>
        <source>More</source>
        <translation>Mehr</translation>
    </message>
    <message>
        <source>Rename</source>
        <translation>Umbenennen</translation>
    </message>
    <message>
        <source>Export…</source>
        <translation>Exportieren…</translation>
    </message>
    <message>
        <source>Delete</source>
        <translation>Löschen</translation>
    </message>
    <message>
        <source>Export</source>
        <translation>Exportieren</translation>
    </message>
    <message>
        <source>Today</source>
        <translation>Heute</translation>
    </message>
    <message>
        <source>Unpin</source>
        <translation>Lösen</translation>
    </message>
    <message>
        <source>Pin</source>
        <translation>Anheften</translation>
    </message>
    <message>
        <source>Move to</source>
        <translation>Verschieben nach</translation>
    </message>
    <message>
        <source>Yesterday</source>
        <translation>Gestern</translation>
    </message>
    <message>
        <source>Last 7 days</source>
        <translation>Letzte 7 Tage</translation>
    </message>
    <message>
        <source>No project</source>
        <translation>Kein Projekt</translation>
    </message>
    <message>
        <source>Results</source>
        <translation>Ergebnisse</translation>
    </message>
    <message>
        <source>A reply is being written</source>
        <translation>Eine Antwort wird geschrieben</translation>
    </message>
    <message>
        <source>While the API is on</source>
        <translation>Solange die API an ist</translation>
    </message>
    <message>
        <source>Never</source>
        <translation>Nie</translation>
    </message>
    <message>
        <source>Closing the window then leaves Arclight running.</source>
        <translation>Arclight läuft dann weiter, wenn du das Fenster schließt.</translation>
    </message>
    <message>
        <source>This is Arclight {0}.</source>
        <translation>Dies ist Arclight {0}.</translation>
    </message>
    <message>
        <source>Stay in the tray</source>
        <translation>Im Infobereich bleiben</translation>
    </message>
    <message>
        <source>This desktop has no tray, so closing the window ends Arclight.</source>
        <translation>Dieser Desktop hat keinen Infobereich, daher beendet das Schließen Arclight.</translation>
    </message>
    <message>
        <source>Start at login</source>
        <translation>Bei der Anmeldung starten</translation>
    </message>
    <message>
        <source>In the tray, without the window.</source>
        <translation>Im Infobereich, ohne Fenster.</translation>
    </message>
    <message>
        <source>Notifications</source>
        <translation>Benachrichtigungen</translation>
    </message>
    <message>
        <source>When a long reply or a download ends while you are elsewhere.</source>
        <translation>Wenn eine lange Antwort oder ein Download endet, während du woanders bist.</translation>
    </message>
    <message>
        <source>Updates</source>
        <translation>Updates</translation>
    </message>
    <message>
        <source>Check once a day</source>
        <translation>Einmal täglich prüfen</translation>
    </message>
    <message>
        <source>It reads the list of releases, and sends nothing about you.</source>
        <translation>Liest die Liste der Versionen und sendet nichts über dich.</translation>
    </message>
    <message>
        <source>Check for updates</source>
        <translation>Nach Updates suchen</translation>
    </message>
    <message>
        <source>Tests each device and measures the chosen model, which is unloaded meanwhile. A first run can take minutes. The report holds none of your conversations.</source>
        <translation>Testet jedes Gerät und misst das gewählte Modell, das dafür entladen wird. Der erste Lauf kann Minuten dauern. Der Bericht enthält keine deiner Unterhaltungen.</translation>
    </message>
    <message>
        <source>Run diagnostics</source>
        <translation>Diagnose starten</translation>
    </message>
    <message>
        <source>Picture device</source>
        <translation>Gerät für Bilder</translation>
    </message>
    <message>
        <source>Where pictures are read. Auto takes the graphics card if it has memory to spare.</source>
        <translation>Wo Bilder gelesen werden. „Auto“ nimmt die Grafikkarte, wenn sie Speicher übrig hat.</translation>
    </message>
    <message>
        <source>Quick also on a card that holds only part of it</source>
        <translation>Schnell, auch wenn die Karte nur einen Teil fasst</translation>
    </message>
    <message>
        <source>Save the report</source>
        <translation>Bericht speichern</translation>
    </message>
    <message>
        <source>Progress of the diagnostics</source>
        <translation>Fortschritt der Diagnose</translation>
    </message>
    <message>
        <source>Report</source>
        <translation>Bericht</translation>
    </message>
    <message>
        <source>Check this PC</source>
        <translation>Diesen PC prüfen</translation>
    </message>
    <message>
        <source>Log of faults</source>
        <translation>Fehlerprotokoll</translation>
    </message>
    <message>
        <source>quiet mode</source>
        <translation>leisen Modus</translation>
    </message>
    <message>
        <source>heat</source>
        <translation>Hitze</translation>
    </message>
    <message>
        <source>the disk</source>
        <translation>den Datenträger</translation>
    </message>
    <message>
        <source>the PCIe link</source>
        <translation>die PCIe-Verbindung</translation>
    </message>
    <message>
        <source>the CPU</source>
        <translation>die CPU</translation>
    </message>
    <message>
        <source>the hand-off between cards</source>
        <translation>die Übergabe zwischen den Karten</translation>
    </message>
    <message>
        <source>VRAM bandwidth</source>
        <translation>VRAM-Bandbreite</translation>
    </message>
    <message>
        <source>RAM bandwidth</source>
        <translation>RAM-Bandbreite</translation>
    </message>
    <message>
        <source>the conversation&apos;s length</source>
        <translation>die Länge des Chats</translation>
    </message>
    <message>
        <source>the power limit</source>
        <translation>das Leistungslimit</translation>
    </message>
    <message>
        <source>the GPU&apos;s arithmetic</source>
        <translation>die Rechenleistung der GPU</translation>
    </message>
    <message>
        <source>the CPU&apos;s arithmetic</source>
        <translation>die Rechenleistung der CPU</translation>
    </message>
    <message>
        <source>All in VRAM</source>
        <translation>Ganz im VRAM</translation>
    </message>
    <message>
        <source>All on the GPU</source>
        <translation>Ganz auf der GPU</translation>
    </message>
    <message>
        <source>Experts in RAM</source>
        <translation>Experten im RAM</translation>
    </message>
    <message>
        <source>Partly in RAM</source>
        <translation>Teils im RAM</translation>
    </message>
    <message>
        <source>All in RAM</source>
        <translation>Ganz im RAM</translation>
    </message>
    <message>
        <source>Partly from disk</source>
        <translation>Teils vom Datenträger</translation>
    </message>
    <message>
        <source>Does not fit</source>
        <translation>Passt nicht</translation>
    </message>
    <message>
        <source>A request that names another model of the library has it loaded.</source>
        <translation>Nennt eine Anfrage ein anderes Modell der Bibliothek, wird es geladen.</translation>
    </message>
    <message>
        <source>Also listen on port 11434, where Ollama&apos;s apps look for it.</source>
        <translation>Auch auf Port 11434 lauschen, wo Ollamas Apps suchen.</translation>
    </message>
    <message>
        <source>Memory temperature</source>
        <translation>Speichertemperatur</translation>
    </message>
    <message>
        <source>Fan</source>
        <translation>Lüfter</translation>
    </message>
    <message>
        <source>Disk reading</source>
        <translation>Platte liest</translation>
    </message>
    <message>
        <source>Disk writing</source>
        <translation>Platte schreibt</translation>
    </message>
    <message>
        <source>Another token need not be a wrong one: it may be only another wording.</source>
        <translation>Ein anderes Token muss kein falsches sein: Es kann bloß eine andere Formulierung sein.</translation>
    </message>
    <message>
        <source>Two models answer one prompt. Nothing is stored.</source>
        <translation>Zwei Modelle beantworten einen Prompt. Nichts wird gespeichert.</translation>
    </message>
    <message>
        <source>Each has a card of its own, so they answer at once.</source>
        <translation>Jedes hat eine eigene Karte, daher antworten sie gleichzeitig.</translation>
    </message>
    <message>
        <source>Both are loaded. They share the hardware, so they take turns: at once, each one&apos;s speed and energy would be false.</source>
        <translation>Beide sind geladen. Sie teilen sich die Hardware und wechseln sich ab: Gleichzeitig wären Tempo und Energie verfälscht.</translation>
    </message>
    <message>
        <source>They do not both fit, so they are loaded in turn.</source>
        <translation>Beide zusammen passen nicht, daher werden sie nacheinander geladen.</translation>
    </message>
    <message>
        <source>This copy cannot check for updates: look for them where you got it.</source>
        <translation>Diese Kopie kann nicht nach Updates suchen: Sieh dort nach, wo du sie herhast.</translation>
    </message>
    <message>
        <source>The same tests, and a two-minute benchmark on models that Arclight makes itself, so that PCs can be compared. Nothing in the report names you, and nothing is sent.</source>
        <translation>Dieselben Tests und ein zweiminütiger Benchmark mit Modellen, die Arclight selbst erzeugt, damit sich PCs vergleichen lassen. Nichts im Bericht nennt dich, und nichts wird gesendet.</translation>
    </message>
    <message>
        <source>Copy the report</source>
        <translation>Bericht kopieren</translation>
    </message>
    <message>
        <source>Report to share</source>
        <translation>Bericht zum Teilen</translation>
    </message>
    <message>
        <source>Run the benchmark</source>
        <translation>Benchmark starten</translation>
    </message>
    <message>
        <source>{0}. It holds none of your text.</source>
        <translation>{0}. Es enthält keinen deiner Texte.</translation>
    </message>
    <message>
        <source>Open the log</source>
        <translation>Protokoll öffnen</translation>
    </message>
    <message>
        <source>Diagnostics</source>
        <translation>Diagnose</translation>
    </message>
    <message>
        <source>No fault has been logged.</source>
        <translation>Es wurde kein Fehler protokolliert.</translation>
    </message>
    <message>
        <source>Saved as {0}.</source>
        <translation>Gespeichert als {0}.</translation>
    </message>
    <message>
        <source>It cannot be saved ({0}): choose another folder.</source>
        <translation>Speichern nicht möglich ({0}): Wähle einen anderen Ordner.</translation>
    </message>
    <message>
        <source>1 token</source>
        <translation>1 Token</translation>
    </message>
    <message>
        <source>{0} tokens</source>
        <translation>{0} Token</translation>
    </message>
    <message>
        <source>1 file</source>
        <translation>1 Datei</translation>
    </message>
    <message>
        <source>{0} files</source>
        <translation>{0} Dateien</translation>
    </message>
    <message>
        <source>{0} cannot be read ({1}): check its drive.</source>
        <translation>{0} ist nicht lesbar ({1}): Prüfe das Laufwerk.</translation>
    </message>
    <message>
        <source>Small GGUF files that were trained on this model, and change it.</source>
        <translation>Kleine GGUF-Dateien, die auf diesem Modell trainiert wurden und es verändern.</translation>
    </message>
    <message>
        <source>Add an adapter</source>
        <translation>Adapter hinzufügen</translation>
    </message>
    <message>
        <source>LoRA adapters</source>
        <translation>LoRA-Adapter</translation>
    </message>
    <message>
        <source>GGUF files (*.gguf)</source>
        <translation>GGUF-Dateien (*.gguf)</translation>
    </message>
    <message>
        <source>Scale of {0}</source>
        <translation>Stärke von {0}</translation>
    </message>
    <message>
        <source>Scale</source>
        <translation>Stärke</translation>
    </message>
    <message>
        <source>Looking at its files…</source>
        <translation>Dateien werden geprüft…</translation>
    </message>
    <message>
        <source>Waiting for another Arclight, which is fetching the same files</source>
        <translation>Wartet auf ein anderes Arclight, das dieselben Dateien holt</translation>
    </message>
    <message>
        <source>Checking what is here already</source>
        <translation>Prüft, was schon da ist</translation>
    </message>
    <message>
        <source>Converting</source>
        <translation>Konvertiert</translation>
    </message>
    <message>
        <source> of {0}</source>
        <translation> von {0}</translation>
    </message>
    <message>
        <source>{0} s left</source>
        <translation>noch {0} s</translation>
    </message>
    <message>
        <source>{0} h {1} min left</source>
        <translation>noch {0} h {1} min</translation>
    </message>
    <message>
        <source>{0} min left</source>
        <translation>noch {0} min</translation>
    </message>
    <message>
        <source>Progress of {0}</source>
        <translation>Fortschritt von {0}</translation>
    </message>
    <message>
        <source>The {0} that have come so far are deleted.</source>
        <translation>Die bisher geladenen {0} werden gelöscht.</translation>
    </message>
    <message>
        <source>Cancel {0}?</source>
        <translation>{0} abbrechen?</translation>
    </message>
    <message>
        <source>Waiting for the hub, to go on by itself · {0}</source>
        <translation>Wartet auf den Hub und macht von selbst weiter · {0}</translation>
    </message>
    <message>
        <source>The hub limits requests. Going on in {0} s</source>
        <translation>Der Hub begrenzt die Anfragen. Weiter in {0} s</translation>
    </message>
    <message>
        <source>Cancel it</source>
        <translation>Ja, abbrechen</translation>
    </message>
    <message>
        <source>Try again</source>
        <translation>Erneut versuchen</translation>
    </message>
    <message>
        <source>Give a token</source>
        <translation>Token angeben</translation>
    </message>
    <message>
        <source>Resume</source>
        <translation>Fortsetzen</translation>
    </message>
    <message>
        <source>Pause</source>
        <translation>Pause</translation>
    </message>
    <message>
        <source>Reload with these settings</source>
        <translation>Mit diesen Einstellungen neu laden</translation>
    </message>
    <message>
        <source>Show all settings</source>
        <translation>Alle Einstellungen anzeigen</translation>
    </message>
    <message>
        <source>Memory plan</source>
        <translation>Speicherplan</translation>
    </message>
    <message>
        <source>Settings for this model</source>
        <translation>Einstellungen für dieses Modell</translation>
    </message>
    <message>
        <source>They are remembered, and go over those of the Settings page.</source>
        <translation>Sie werden gespeichert und haben Vorrang vor der Seite Einstellungen.</translation>
    </message>
    <message>
        <source>Automatic</source>
        <translation>Automatisch</translation>
    </message>
    <message>
        <source>As in Settings</source>
        <translation>Wie allgemein</translation>
    </message>
    <message>
        <source>{0}, {1}: tiny and quick</source>
        <translation>{0}, {1}: winzig und schnell</translation>
    </message>
    <message>
        <source>Get the starter model</source>
        <translation>Einstiegsmodell holen</translation>
    </message>
    <message>
        <source>You have {0} models already</source>
        <translation>Du hast schon {0} Modelle</translation>
    </message>
    <message>
        <source>You have a model already</source>
        <translation>Du hast schon ein Modell</translation>
    </message>
    <message>
        <source>Browse all models</source>
        <translation>Alle Modelle ansehen</translation>
    </message>
    <message>
        <source>Add a GGUF file</source>
        <translation>GGUF-Datei hinzufügen</translation>
    </message>
    <message>
        <source>Try it in a minute</source>
        <translation>In einer Minute ausprobieren</translation>
    </message>
    <message>
        <source> and </source>
        <translation> und </translation>
    </message>
    <message>
        <source>From {0}</source>
        <translation>Von {0}</translation>
    </message>
    <message>
        <source>Use them</source>
        <translation>Verwenden</translation>
    </message>
    <message>
        <source>Use it</source>
        <translation>Verwenden</translation>
    </message>
    <message>
        <source>Looking at this PC…</source>
        <translation>Dieser PC wird untersucht…</translation>
    </message>
    <message>
        <source>Search for any model in GGUF format, or paste a repository&apos;s name or link. Arclight reads a model&apos;s header first, so you learn whether it runs here before you download it.</source>
        <translation>Suche ein beliebiges Modell im GGUF-Format, oder füge Namen oder Link eines Repositorys ein. Arclight liest zuerst den Header, sodass du vor dem Download erfährst, ob es hier läuft.</translation>
    </message>
    <message>
        <source>{0} · {1} downloads last month · {2} likes</source>
        <translation>{0} · {1} Downloads im letzten Monat · {2} Likes</translation>
    </message>
    <message>
        <source>Search the hub</source>
        <translation>Im Hub suchen</translation>
    </message>
    <message>
        <source>Search</source>
        <translation>Suchen</translation>
    </message>
    <message>
        <source>Looking at {0}…</source>
        <translation>{0} wird geprüft…</translation>
    </message>
    <message>
        <source>Licence: {0}</source>
        <translation>Lizenz: {0}</translation>
    </message>
    <message>
        <source>No licence stated</source>
        <translation>Keine Lizenz angegeben</translation>
    </message>
    <message>
        <source>with {0}</source>
        <translation>mit {0}</translation>
    </message>
    <message>
        <source>Will it fit?</source>
        <translation>Passt es?</translation>
    </message>
    <message>
        <source>A few words, owner/name, or a link</source>
        <translation>Ein paar Wörter, Besitzer/Name oder ein Link</translation>
    </message>
    <message>
        <source>See files</source>
        <translation>Dateien ansehen</translation>
    </message>
    <message>
        <source>converted on this PC</source>
        <translation>auf diesem PC konvertiert</translation>
    </message>
    <message>
        <source>Checking…</source>
        <translation>Wird geprüft…</translation>
    </message>
    <message>
        <source>Nothing in GGUF format has those words: try fewer.</source>
        <translation>Nichts im GGUF-Format enthält diese Wörter: Versuche weniger.</translation>
    </message>
    <message>
        <source>Back to the results</source>
        <translation>Zurück zu den Ergebnissen</translation>
    </message>
    <message>
        <source>That link does not lead to a model on Hugging Face.</source>
        <translation>Dieser Link führt zu keinem Modell auf Hugging Face.</translation>
    </message>
    <message>
        <source>Searching…</source>
        <translation>Sucht…</translation>
    </message>
    <message>
        <source>Projects and the API load it when they need it, beside the chat model.</source>
        <translation>Projekte und die API laden es bei Bedarf, neben dem Chatmodell.</translation>
    </message>
    <message>
        <source>Its file is not there: connect the drive that holds it.</source>
        <translation>Seine Datei fehlt: Schließe das Laufwerk an, auf dem sie liegt.</translation>
    </message>
    <message>
        <source>After 5 minutes</source>
        <translation>Nach 5 Minuten</translation>
    </message>
    <message>
        <source>After 15 minutes</source>
        <translation>Nach 15 Minuten</translation>
    </message>
    <message>
        <source>After an hour</source>
        <translation>Nach einer Stunde</translation>
    </message>
    <message>
        <source>Oldest first</source>
        <translation>Älteste zuerst</translation>
    </message>
    <message>
        <source>By name</source>
        <translation>Nach Name</translation>
    </message>
    <message>
        <source>Largest first</source>
        <translation>Größte zuerst</translation>
    </message>
    <message>
        <source>Smallest first</source>
        <translation>Kleinste zuerst</translation>
    </message>
    <message>
        <source>Filter the models</source>
        <translation>Modelle filtern</translation>
    </message>
    <message>
        <source>Order of the models</source>
        <translation>Reihenfolge der Modelle</translation>
    </message>
    <message>
        <source>Reset</source>
        <translation>Zurücksetzen</translation>
    </message>
    <message>
        <source>Add</source>
        <translation>Hinzufügen</translation>
    </message>
    <message>
        <source>Unload when idle</source>
        <translation>Bei Leerlauf entladen</translation>
    </message>
    <message>
        <source>Load</source>
        <translation>Laden</translation>
    </message>
    <message>
        <source>Memory plan and settings</source>
        <translation>Speicherplan und Einstellungen</translation>
    </message>
    <message>
        <source>The file stays where it is.</source>
        <translation>Die Datei bleibt, wo sie ist.</translation>
    </message>
    <message>
        <source>Remove {0}?</source>
        <translation>{0} entfernen?</translation>
    </message>
    <message>
        <source>Remove</source>
        <translation>Entfernen</translation>
    </message>
    <message>
        <source>Filter by name, quant or ability</source>
        <translation>Nach Name, Quantisierung oder Fähigkeit filtern</translation>
    </message>
    <message>
        <source>Storage and memory</source>
        <translation>Speicherplatz und Arbeitsspeicher</translation>
    </message>
    <message>
        <source>No models yet. Download one, or drop a GGUF file or a folder on this window.</source>
        <translation>Noch keine Modelle. Lade eines herunter, oder ziehe eine GGUF-Datei oder einen Ordner auf dieses Fenster.</translation>
    </message>
    <message>
        <source>Found in other programs</source>
        <translation>In anderen Programmen gefunden</translation>
    </message>
    <message>
        <source>{0} that Arclight cannot use</source>
        <translation>{0}, die Arclight nicht nutzen kann</translation>
    </message>
    <message>
        <source>Why</source>
        <translation>Warum</translation>
    </message>
    <message>
        <source>Folder for downloads</source>
        <translation>Ordner für Downloads</translation>
    </message>
    <message>
        <source>Hugging Face token</source>
        <translation>Hugging-Face-Token</translation>
    </message>
    <message>
        <source>New downloads go there. The models that you have stay put.</source>
        <translation>Neue Downloads landen dort. Vorhandene Modelle bleiben, wo sie sind.</translation>
    </message>
    <message>
        <source>its drive is absent</source>
        <translation>sein Laufwerk fehlt</translation>
    </message>
    <message>
        <source>{0} free</source>
        <translation>{0} frei</translation>
    </message>
    <message>
        <source>Loaded</source>
        <translation>Geladen</translation>
    </message>
    <message>
        <source>Loading…</source>
        <translation>Lädt…</translation>
    </message>
    <message>
        <source>Offline</source>
        <translation>Offline</translation>
    </message>
    <message>
        <source>This deletes its files ({0}), apart from any that another model needs.</source>
        <translation>Das löscht seine Dateien ({0}), außer denen, die ein anderes Modell braucht.</translation>
    </message>
    <message>
        <source>If its drive is absent, its files stay there, and Arclight forgets them.</source>
        <translation>Fehlt sein Laufwerk, bleiben die Dateien dort, und Arclight vergisst sie.</translation>
    </message>
    <message>
        <source>See the catalogue</source>
        <translation>Katalog ansehen</translation>
    </message>
    <message>
        <source>Add all</source>
        <translation>Alle hinzufügen</translation>
    </message>
    <message>
        <source>Change…</source>
        <translation>Ändern…</translation>
    </message>
    <message>
        <source>Frees the memory. Your next message loads the model again.</source>
        <translation>Gibt den Speicher frei. Deine nächste Nachricht lädt das Modell wieder.</translation>
    </message>
    <message>
        <source>For gated and private models.</source>
        <translation>Für zugangsbeschränkte und private Modelle.</translation>
    </message>
    <message>
        <source>Set…</source>
        <translation>Festlegen…</translation>
    </message>
    <message>
        <source>For search</source>
        <translation>Für die Suche</translation>
    </message>
    <message>
        <source>No model has those words.</source>
        <translation>Kein Modell enthält diese Wörter.</translation>
    </message>
    <message>
        <source>Thinks</source>
        <translation>Denkt</translation>
    </message>
    <message>
        <source>Tools</source>
        <translation>Werkzeuge</translation>
    </message>
    <message>
        <source>Embedding</source>
        <translation>Embedding</translation>
    </message>
    <message>
        <source>Reranker</source>
        <translation>Reranker</translation>
    </message>
    <message>
        <source>Download</source>
        <translation>Herunterladen</translation>
    </message>
    <message>
        <source>This model does not fit on this PC.</source>
        <translation>Dieses Modell passt nicht auf diesen PC.</translation>
    </message>
    <message>
        <source>Add models</source>
        <translation>Modelle hinzufügen</translation>
    </message>
    <message>
        <source>GGUF models (*.gguf)</source>
        <translation>GGUF-Modelle (*.gguf)</translation>
    </message>
    <message>
        <source>Not now</source>
        <translation>Nicht jetzt</translation>
    </message>
    <message>
        <source>Download anyway</source>
        <translation>Trotzdem herunterladen</translation>
    </message>
    <message>
        <source>Add the models in a folder</source>
        <translation>Modelle eines Ordners hinzufügen</translation>
    </message>
    <message>
        <source>est. {0} tok/s</source>
        <translation>ca. {0} tok/s</translation>
    </message>
    <message>
        <source>Queued</source>
        <translation>In der Warteschlange</translation>
    </message>
    <message>
        <source>Cannot run</source>
        <translation>Läuft nicht</translation>
    </message>
    <message>
        <source>Installed</source>
        <translation>Installiert</translation>
    </message>
    <message>
        <source>In use</source>
        <translation>In Gebrauch</translation>
    </message>
    <message>
        <source>Weights</source>
        <translation>Gewichte</translation>
    </message>
    <message>
        <source>Experts</source>
        <translation>Experten</translation>
    </message>
    <message>
        <source>Mirror</source>
        <translation>Spiegel</translation>
    </message>
    <message>
        <source>Draft head</source>
        <translation>Entwurfskopf</translation>
    </message>
    <message>
        <source>Context</source>
        <translation>Kontext</translation>
    </message>
    <message>
        <source>Buffers</source>
        <translation>Puffer</translation>
    </message>
    <message>
        <source>Context of {0}</source>
        <translation>Kontext von {0}</translation>
    </message>
    <message>
        <source> of {0} available</source>
        <translation> von {0} verfügbar</translation>
    </message>
    <message>
        <source>The speed is estimated from the bytes that a token reads, without drafts.</source>
        <translation>Das Tempo ist aus den Bytes geschätzt, die ein Token liest, ohne Entwürfe.</translation>
    </message>
    <message>
        <source>Working it out…</source>
        <translation>Wird berechnet…</translation>
    </message>
    <message>
        <source>Use the models of a bigger machine: another Arclight, llama.cpp&apos;s server or vLLM. A conversation goes to a server only while one of its models is the chosen one.</source>
        <translation>Nutze die Modelle eines größeren Rechners: ein anderes Arclight, llama.cpps Server oder vLLM. Eine Unterhaltung geht nur an einen Server, solange eines seiner Modelle gewählt ist.</translation>
    </message>
    <message>
        <source>Server&apos;s address</source>
        <translation>Adresse des Servers</translation>
    </message>
    <message>
        <source>Server&apos;s key</source>
        <translation>Schlüssel des Servers</translation>
    </message>
    <message>
        <source>Add the server</source>
        <translation>Server hinzufügen</translation>
    </message>
    <message>
        <source>Use</source>
        <translation>Verwenden</translation>
    </message>
    <message>
        <source>Key, if it has one</source>
        <translation>Schlüssel, falls nötig</translation>
    </message>
    <message>
        <source>Connecting…</source>
        <translation>Verbindet…</translation>
    </message>
    <message>
        <source>Refresh</source>
        <translation>Aktualisieren</translation>
    </message>
    <message>
        <source>Remove the server</source>
        <translation>Server entfernen</translation>
    </message>
    <message>
        <source>Not encrypted</source>
        <translation>Nicht verschlüsselt</translation>
    </message>
    <message>
        <source>Chosen</source>
        <translation>Gewählt</translation>
    </message>
    <message>
        <source>Download {0}</source>
        <translation>{0} herunterladen</translation>
    </message>
    <message>
        <source>{0} Licence: {1}.</source>
        <translation>{0} Lizenz: {1}.</translation>
    </message>
    <message>
        <source>Recommended</source>
        <translation>Empfohlen</translation>
    </message>
    <message>
        <source>Too little disk space</source>
        <translation>Zu wenig Speicherplatz</translation>
    </message>
    <message>
        <source>Best for this PC</source>
        <translation>Am besten für diesen PC</translation>
    </message>
    <message>
        <source>Gated and private models need one. Accept the model&apos;s terms on its page at Hugging Face, and make a token with read access under Settings, Access Tokens. It is kept on this PC and sent to the hub alone. An empty field forgets it.</source>
        <translation>Zugangsbeschränkte und private Modelle brauchen eines. Akzeptiere die Bedingungen auf der Seite des Modells bei Hugging Face und erstelle unter Settings, Access Tokens ein Token mit Leserecht. Es bleibt auf diesem PC und geht nur an den Hub. Ein leeres Feld löscht es.</translation>
    </message>
    <message>
        <source>Access token</source>
        <translation>Zugriffstoken</translation>
    </message>
    <message>
        <source>Token</source>
        <translation>Token</translation>
    </message>
    <message>
        <source>Your Hugging Face token</source>
        <translation>Dein Hugging-Face-Token</translation>
    </message>
    <message>
        <source>{0} It has started again, with your conversation as it was.</source>
        <translation>{0} Es wurde neu gestartet, deine Unterhaltung ist unverändert.</translation>
    </message>
    <message>
        <source>There is no display to open the window on: start Arclight from a desktop, or use `arclight chat`.</source>
        <translation>Es gibt keinen Bildschirm für das Fenster: Starte Arclight auf einem Desktop oder nutze `arclight chat`.</translation>
    </message>
    <message>
        <source>Arclight is already starting or closing: try again in a moment.</source>
        <translation>Arclight startet oder endet gerade: Versuche es gleich noch einmal.</translation>
    </message>
    <message>
        <source>{0} cannot be made ({1}): set ARCLIGHT_HOME to another folder.</source>
        <translation>{0} lässt sich nicht anlegen ({1}): Setze ARCLIGHT_HOME auf einen anderen Ordner.</translation>
    </message>
    <message>
        <source>The model has to load again for the changed options to apply.</source>
        <translation>Das Modell muss neu laden, damit die geänderten Optionen gelten.</translation>
    </message>
    <message>
        <source>Added 1 model.</source>
        <translation>1 Modell hinzugefügt.</translation>
    </message>
    <message>
        <source>Added {0} models.</source>
        <translation>{0} Modelle hinzugefügt.</translation>
    </message>
    <message>
        <source>1 was in the library already.</source>
        <translation>1 war schon in der Bibliothek.</translation>
    </message>
    <message>
        <source>{0} were in the library already.</source>
        <translation>{0} waren schon in der Bibliothek.</translation>
    </message>
    <message>
        <source>{0} did not load. {1}</source>
        <translation>{0} wurde nicht geladen. {1}</translation>
    </message>
    <message>
        <source>Use safe settings</source>
        <translation>Sichere Einstellungen verwenden</translation>
    </message>
    <message>
        <source>Reload the model now</source>
        <translation>Modell jetzt neu laden</translation>
    </message>
    <message>
        <source>Previous model</source>
        <translation>Vorheriges Modell</translation>
    </message>
    <message>
        <source>{0} is ready for search.</source>
        <translation>{0} ist bereit für die Suche.</translation>
    </message>
    <message>
        <source>{0} is ready.</source>
        <translation>{0} ist bereit.</translation>
    </message>
    <message>
        <source>On this PC</source>
        <translation>Auf diesem PC</translation>
    </message>
    <message>
        <source>Catalogue</source>
        <translation>Katalog</translation>
    </message>
    <message>
        <source>Servers</source>
        <translation>Server</translation>
    </message>
    <message>
        <source>Add a file</source>
        <translation>Datei hinzufügen</translation>
    </message>
    <message>
        <source>Add a folder</source>
        <translation>Ordner hinzufügen</translation>
    </message>
    <message>
        <source>Models</source>
        <translation>Modelle</translation>
    </message>
    <message>
        <source>Requests</source>
        <translation>Anfragen</translation>
    </message>
    <message>
        <source>Context (KV) in use</source>
        <translation>Belegter Kontext (KV)</translation>
    </message>
    <message>
        <source>Prefix cache hits</source>
        <translation>Treffer im Präfix-Cache</translation>
    </message>
    <message>
        <source>{0} · {1} to first</source>
        <translation>{0} · {1} bis zum ersten</translation>
    </message>
    <message>
        <source>{0} in all, {1}</source>
        <translation>{0} insgesamt, {1}</translation>
    </message>
    <message>
        <source>Writing</source>
        <translation>Schreiben</translation>
    </message>
    <message>
        <source>Reading the prompt</source>
        <translation>Prompt lesen</translation>
    </message>
    <message>
        <source>Drafts accepted</source>
        <translation>Angenommene Entwürfe</translation>
    </message>
    <message>
        <source>Bandwidth reached</source>
        <translation>Erreichte Bandbreite</translation>
    </message>
    <message>
        <source>{0} of {1} {2}</source>
        <translation>{0} von {1} {2}</translation>
    </message>
    <message>
        <source>{0} running</source>
        <translation>{0} laufend</translation>
    </message>
    <message>
        <source>{0} waiting</source>
        <translation>{0} wartend</translation>
    </message>
    <message>
        <source>blocks</source>
        <translation>Blöcken</translation>
    </message>
    <message>
        <source>tokens</source>
        <translation>Token</translation>
    </message>
    <message>
        <source>no prompt has been read</source>
        <translation>noch kein Prompt gelesen</translation>
    </message>
    <message>
        <source>now</source>
        <translation>jetzt</translation>
    </message>
    <message>
        <source>none were made</source>
        <translation>keine erstellt</translation>
    </message>
    <message>
        <source>Phase</source>
        <translation>Phase</translation>
    </message>
    <message>
        <source>Stages</source>
        <translation>Stufen</translation>
    </message>
    <message>
        <source>Colours of the layers</source>
        <translation>Farben der Schichten</translation>
    </message>
    <message>
        <source>Layers by stage</source>
        <translation>Schichten nach Stufe</translation>
    </message>
    <message>
        <source>Order</source>
        <translation>Reihenfolge</translation>
    </message>
    <message>
        <source>Share of the memory&apos;s bandwidth</source>
        <translation>Anteil an der Speicherbandbreite</translation>
    </message>
    <message>
        <source>Limited by {0}</source>
        <translation>Begrenzt durch: {0}</translation>
    </message>
    <message>
        <source>Send a message</source>
        <translation>Sende eine Nachricht</translation>
    </message>
    <message>
        <source>Load a model and send a message</source>
        <translation>Lade ein Modell und sende eine Nachricht</translation>
    </message>
    <message>
        <source>{0}: this page then says what limits the speed, and what would help most.</source>
        <translation>{0}: Dann sagt diese Seite, was das Tempo begrenzt und was am meisten helfen würde.</translation>
    </message>
    <message>
        <source>{0} for {1}</source>
        <translation>{0} für {1}</translation>
    </message>
    <message>
        <source>Homes of the experts</source>
        <translation>Orte der Experten</translation>
    </message>
    <message>
        <source>Most used first</source>
        <translation>Meistgenutzte zuerst</translation>
    </message>
    <message>
        <source>By number</source>
        <translation>Nach Nummer</translation>
    </message>
    <message>
        <source> · {0} hit rate</source>
        <translation> · {0} Trefferquote</translation>
    </message>
    <message>
        <source>Experts{0}</source>
        <translation>Experten{0}</translation>
    </message>
    <message>
        <source>Measuring…</source>
        <translation>Misst…</translation>
    </message>
    <message>
        <source>Nothing has run yet</source>
        <translation>Es ist noch nichts gelaufen</translation>
    </message>
    <message>
        <source>no model is in memory</source>
        <translation>kein Modell im Speicher</translation>
    </message>
    <message>
        <source>: the cards work side by side</source>
        <translation>: Die Karten arbeiten gleichzeitig</translation>
    </message>
    <message>
        <source>The stages come to {0} of the {1} that the host measured{2}.</source>
        <translation>Die Stufen ergeben {0} der {1}, die der Host gemessen hat{2}.</translation>
    </message>
    <message>
        <source>Appears with a reply</source>
        <translation>Erscheint mit einer Antwort</translation>
    </message>
    <message>
        <source>Processor, RAM and disks</source>
        <translation>Prozessor, RAM und Laufwerke</translation>
    </message>
    <message>
        <source>Readings</source>
        <translation>Messwerte</translation>
    </message>
    <message>
        <source>on disk</source>
        <translation>auf der Platte</translation>
    </message>
    <message>
        <source>Layer {0}, expert {1}</source>
        <translation>Schicht {0}, Experte {1}</translation>
    </message>
    <message>
        <source>{0}: {1}, picked by {2} of recent tokens</source>
        <translation>{0}: {1}, von {2} der letzten Token gewählt</translation>
    </message>
    <message>
        <source>fainter: used less often</source>
        <translation>blasser: seltener genutzt</translation>
    </message>
    <message>
        <source>Where each expert lives, and how often it is picked</source>
        <translation>Wo jeder Experte liegt und wie oft er gewählt wird</translation>
    </message>
    <message>
        <source>most used</source>
        <translation>am häufigsten</translation>
    </message>
    <message>
        <source>least used</source>
        <translation>am seltensten</translation>
    </message>
    <message>
        <source>Layer {0}, {1}: {2}</source>
        <translation>Schicht {0}, {1}: {2}</translation>
    </message>
    <message>
        <source>Time of each stage in each layer</source>
        <translation>Zeit jeder Stufe in jeder Schicht</translation>
    </message>
    <message>
        <source>Quick</source>
        <translation>Schnell</translation>
    </message>
    <message>
        <source>Slow</source>
        <translation>Langsam</translation>
    </message>
    <message>
        <source>Waiting</source>
        <translation>Warten</translation>
    </message>
    <message>
        <source>Speed</source>
        <translation>Tempo</translation>
    </message>
    <message>
        <source>Disk</source>
        <translation>Platte</translation>
    </message>
    <message>
        <source>Power</source>
        <translation>Leistung</translation>
    </message>
    <message>
        <source>Temperature</source>
        <translation>Temperatur</translation>
    </message>
    <message>
        <source>Activity</source>
        <translation>Auslastung</translation>
    </message>
    <message>
        <source>Context (KV)</source>
        <translation>Kontext (KV)</translation>
    </message>
    <message>
        <source>Pinned experts</source>
        <translation>Fixierte Experten</translation>
    </message>
    <message>
        <source>Everything else</source>
        <translation>Alles andere</translation>
    </message>
    <message>
        <source>Expert cache</source>
        <translation>Experten-Cache</translation>
    </message>
    <message>
        <source>Other programs</source>
        <translation>Andere Programme</translation>
    </message>
    <message>
        <source>Memory by use</source>
        <translation>Speicher nach Verwendung</translation>
    </message>
    <message>
        <source> planned</source>
        <translation> geplant</translation>
    </message>
    <message>
        <source>Last minute</source>
        <translation>Letzte Minute</translation>
    </message>
    <message>
        <source>Last 5 minutes</source>
        <translation>Letzte 5 Minuten</translation>
    </message>
    <message>
        <source>Last 15 minutes</source>
        <translation>Letzte 15 Minuten</translation>
    </message>
    <message>
        <source>Last hour</source>
        <translation>Letzte Stunde</translation>
    </message>
    <message>
        <source>Readings as CSV</source>
        <translation>Messwerte als CSV</translation>
    </message>
    <message>
        <source>Layer timings as CSV</source>
        <translation>Schichtzeiten als CSV</translation>
    </message>
    <message>
        <source>Trace for Perfetto</source>
        <translation>Trace für Perfetto</translation>
    </message>
    <message>
        <source>Only the speeds of {0} are known: an Arclight would tell of its hardware too.</source>
        <translation>Von {0} ist nur das Tempo bekannt: Ein Arclight würde auch seine Hardware melden.</translation>
    </message>
    <message>
        <source>These are the readings of {0}, not of this PC.</source>
        <translation>Dies sind die Messwerte von {0}, nicht von diesem PC.</translation>
    </message>
    <message>
        <source>Time shown</source>
        <translation>Gezeigter Zeitraum</translation>
    </message>
    <message>
        <source>Colours of the timeline</source>
        <translation>Farben des Verlaufs</translation>
    </message>
    <message>
        <source>Open diagnostics</source>
        <translation>Diagnose öffnen</translation>
    </message>
    <message>
        <source>Monitor</source>
        <translation>Monitor</translation>
    </message>
    <message>
        <source>The model that Arclight is built for: 125 billion parameters, of which few work on each token, so that it is quick also when most of it lies outside the graphics card.</source>
        <translation>Das Modell, für das Arclight gebaut ist: 125 Milliarden Parameter, von denen je Token nur wenige arbeiten. So ist es auch dann schnell, wenn das meiste außerhalb der Grafikkarte liegt.</translation>
    </message>
    <message>
        <source>A strong model that uses all of its 27 billion parameters for each token, and so wants a card that holds it whole.</source>
        <translation>Ein starkes Modell, das für jedes Token alle 27 Milliarden Parameter nutzt und daher eine Karte braucht, auf die es ganz passt.</translation>
    </message>
    <message>
        <source>Good writers in many languages, in a size for every card.</source>
        <translation>Sie schreiben gut in vielen Sprachen, und es gibt eine Größe für jede Karte.</translation>
    </message>
    <message>
        <source>Made for long tasks with tools. A long conversation takes little of its memory.</source>
        <translation>Für lange Aufgaben mit Werkzeugen gemacht. Ein langes Gespräch braucht wenig Speicher.</translation>
    </message>
    <message>
        <source>A fast all-rounder for PCs with 32 GB of RAM. Of its 35 billion parameters, three billion work on each token.</source>
        <translation>Ein schneller Allrounder für PCs mit 32 GB RAM. Von seinen 35 Milliarden Parametern arbeiten je Token drei Milliarden.</translation>
    </message>
    <message>
        <source>For programming and agents. Of its 30 billion parameters, three billion work on each token.</source>
        <translation>Zum Programmieren und für Agenten. Von seinen 30 Milliarden Parametern arbeiten drei Milliarden an jedem Token.</translation>
    </message>
    <message>
        <source>A quick reasoner, good at mathematics and with tools. You choose how hard it thinks.</source>
        <translation>Denkt schnell und ist gut in Mathematik und mit Werkzeugen. Du wählst, wie gründlich es nachdenkt.</translation>
    </message>
    <message>
        <source>Capable everyday models that fit whole on a card with 6 to 8 GB.</source>
        <translation>Fähige Alltagsmodelle, die ganz auf eine Karte mit 6 bis 8 GB passen.</translation>
    </message>
    <message>
        <source>It answers at once, without thinking first, and is at home in Europe&apos;s languages.</source>
        <translation>Es antwortet sofort, ohne erst nachzudenken, und ist in Europas Sprachen zu Hause.</translation>
    </message>
    <message>
        <source>Small models for text, for a laptop or a PC with no graphics card.</source>
        <translation>Kleine Textmodelle für einen Laptop oder einen PC ohne Grafikkarte.</translation>
    </message>
    <message>
        <source>The starter: a quick way to see the app work, and too small to trust.</source>
        <translation>Das Startmodell: zeigt schnell, dass die App läuft, ist aber zu klein, um ihm zu trauen.</translation>
    </message>
    <message>
        <source>A tiny model that describes pictures and reads large print, and chats poorly.</source>
        <translation>Ein winziges Modell, das Bilder beschreibt und große Schrift liest, aber schlecht chattet.</translation>
    </message>
    <message>
        <source>The best answers</source>
        <translation>Die besten Antworten</translation>
    </message>
    <message>
        <source>Nearly as good, and smaller</source>
        <translation>Fast so gut und kleiner</translation>
    </message>
    <message>
        <source>A balance of quality and memory</source>
        <translation>Ausgewogen in Qualität und Speicher</translation>
    </message>
    <message>
        <source>The smallest with all its experts</source>
        <translation>Das kleinste mit allen Experten</translation>
    </message>
    <message>
        <source>Half of the experts, for programming</source>
        <translation>Die Hälfte der Experten, zum Programmieren</translation>
    </message>
    <message>
        <source>For a card with 20 GB or more</source>
        <translation>Für eine Karte ab 20 GB</translation>
    </message>
    <message>
        <source>The best of them, for a card with 24 GB or more</source>
        <translation>Das beste davon, für eine Karte ab 24 GB</translation>
    </message>
    <message>
        <source>For a card with 12 GB</source>
        <translation>Für eine Karte mit 12 GB</translation>
    </message>
    <message>
        <source>For a card with 6 to 8 GB</source>
        <translation>Für eine Karte mit 6 bis 8 GB</translation>
    </message>
    <message>
        <source>As good as the original</source>
        <translation>So gut wie das Original</translation>
    </message>
    <message>
        <source>Very close to the original</source>
        <translation>Sehr nah am Original</translation>
    </message>
    <message>
        <source>The quickest, at a small loss</source>
        <translation>Das schnellste, mit kleinem Verlust</translation>
    </message>
    <message>
        <source>The original weights, for a card with 16 GB</source>
        <translation>Die Originalgewichte, für eine Karte mit 16 GB</translation>
    </message>
    <message>
        <source>The better of the two</source>
        <translation>Das bessere der beiden</translation>
    </message>
    <message>
        <source>Twice as quick, and good for its size</source>
        <translation>Doppelt so schnell und gut für seine Größe</translation>
    </message>
    <message>
        <source>For a card with 12 to 16 GB</source>
        <translation>Für eine Karte mit 12 bis 16 GB</translation>
    </message>
    <message>
        <source>Handles most simple tasks</source>
        <translation>Schafft die meisten einfachen Aufgaben</translation>
    </message>
    <message>
        <source>For short questions and summaries</source>
        <translation>Für kurze Fragen und Zusammenfassungen</translation>
    </message>
    <message>
        <source>Runs on nearly anything</source>
        <translation>Läuft fast überall</translation>
    </message>
    <message>
        <source>Converted on this PC</source>
        <translation>Wird auf diesem PC konvertiert</translation>
    </message>
    <message>
        <source>Timeline</source>
        <translation>Verlauf</translation>
    </message>
    <message>
        <source>No model is loaded</source>
        <translation>Kein Modell geladen</translation>
    </message>
    <message>
        <source>Free the RAM</source>
        <translation>RAM freigeben</translation>
    </message>
    <message>
        <source>Saved {0}.</source>
        <translation>{0} gespeichert.</translation>
    </message>
    <message>
        <source>The model rests between its steps, to keep the GPU under a ceiling.</source>
        <translation>Das Modell pausiert zwischen seinen Schritten, um die GPU unter einer Obergrenze zu halten.</translation>
    </message>
    <message>
        <source>Quiet mode</source>
        <translation>Leiser Modus</translation>
    </message>
    <message>
        <source>It has no effect now: the model is on no card that gives such a reading.</source>
        <translation>Derzeit ohne Wirkung: Das Modell läuft auf keiner Karte, die diesen Messwert liefert.</translation>
    </message>
    <message>
        <source>The ceiling cannot be kept, even at the slowest pace: raise it.</source>
        <translation>Die Obergrenze ist selbst im langsamsten Tempo nicht zu halten: Erhöhe sie.</translation>
    </message>
    <message>
        <source>To keep under the ceiling, the model works for {0} of the time.</source>
        <translation>Um unter der Obergrenze zu bleiben, arbeitet das Modell {0} der Zeit.</translation>
    </message>
    <message>
        <source>Apply and measure</source>
        <translation>Anwenden und messen</translation>
    </message>
    <message>
        <source>Find a smaller one</source>
        <translation>Ein kleineres finden</translation>
    </message>
    <message>
        <source>Start one and measure</source>
        <translation>Neu beginnen und messen</translation>
    </message>
    <message>
        <source>Try quiet mode</source>
        <translation>Leisen Modus testen</translation>
    </message>
    <message>
        <source>Switch it off and measure</source>
        <translation>Ausschalten und messen</translation>
    </message>
    <message>
        <source>Done: measure again</source>
        <translation>Erledigt: neu messen</translation>
    </message>
    <message>
        <source>Measuring the speed as it is…</source>
        <translation>Das jetzige Tempo wird gemessen…</translation>
    </message>
    <message>
        <source>Making the change, and measuring again…</source>
        <translation>Wird geändert und erneut gemessen…</translation>
    </message>
    <message>
        <source>Undo</source>
        <translation>Rückgängig</translation>
    </message>
    <message>
        <source>What would help most</source>
        <translation>Was am meisten helfen würde</translation>
    </message>
    <message>
        <source>Before and after</source>
        <translation>Vorher und nachher</translation>
    </message>
    <message>
        <source>Keep</source>
        <translation>Behalten</translation>
    </message>
    <message>
        <source>Try {0}</source>
        <translation>{0} testen</translation>
    </message>
    <message>
        <source>Forecast: about {0} faster.</source>
        <translation>Prognose: etwa {0} schneller.</translation>
    </message>
    <message>
        <source>One reply each, so a few percent can be chance.</source>
        <translation>Je eine Antwort, ein paar Prozent können also Zufall sein.</translation>
    </message>
    <message>
        <source>Forecast: at most {0} faster.</source>
        <translation>Prognose: höchstens {0} schneller.</translation>
    </message>
    <message>
        <source>The gain cannot be forecast, only measured.</source>
        <translation>Der Gewinn lässt sich nicht vorhersagen, nur messen.</translation>
    </message>
    <message>
        <source>Stage</source>
        <translation>Stufe</translation>
    </message>
    <message>
        <source>Share</source>
        <translation>Anteil</translation>
    </message>
    <message>
        <source>Time of each stage</source>
        <translation>Zeit jeder Stufe</translation>
    </message>
    <message>
        <source>reading</source>
        <translation>liest</translation>
    </message>
    <message>
        <source>{0} picks the same token as {1} at {2} of {3} places in your conversations.</source>
        <translation>{0} wählt an {2} von {3} Stellen deiner Unterhaltungen dasselbe Token wie {1}.</translation>
    </message>
    <message>
        <source>Forecast: at most {0} faster, with a model of half the size.</source>
        <translation>Prognose: höchstens {0} schneller, mit einem halb so großen Modell.</translation>
    </message>
    <message>
        <source>Forecast: about {0} faster where a reply copies text, and less elsewhere.</source>
        <translation>Prognose: etwa {0} schneller, wo eine Antwort Text übernimmt, sonst weniger.</translation>
    </message>
    <message>
        <source>last reply</source>
        <translation>zuletzt</translation>
    </message>
    <message>
        <source>Rates</source>
        <translation>Raten</translation>
    </message>
    <message>
        <source>{0} a step</source>
        <translation>{0} pro Schritt</translation>
    </message>
    <message>
        <source>Expert hit rate</source>
        <translation>Experten-Trefferquote</translation>
    </message>
    <message>
        <source>Looks up the numbers that stand for each token.</source>
        <translation>Schlägt die Zahlen nach, die für jedes Token stehen.</translation>
    </message>
    <message>
        <source>Rescales a token&apos;s numbers between the parts of a layer.</source>
        <translation>Skaliert die Zahlen eines Tokens zwischen den Teilen einer Schicht.</translation>
    </message>
    <message>
        <source>Works out each token&apos;s query, key and value, which attention compares.</source>
        <translation>Berechnet Query, Key und Value jedes Tokens, die die Attention vergleicht.</translation>
    </message>
    <message>
        <source>Looks back over the conversation. It takes longer as that grows.</source>
        <translation>Blickt auf die Unterhaltung zurück. Das dauert länger, je länger sie wird.</translation>
    </message>
    <message>
        <source>Picks the earlier tokens that attention looks at.</source>
        <translation>Wählt die früheren Token, auf die die Attention schaut.</translation>
    </message>
    <message>
        <source>Updates a running summary of the conversation, in place of looking back.</source>
        <translation>Führt eine laufende Zusammenfassung der Unterhaltung, statt zurückzublicken.</translation>
    </message>
    <message>
        <source>Turns what attention has found back into the token&apos;s numbers.</source>
        <translation>Wandelt das Ergebnis der Attention zurück in die Zahlen des Tokens.</translation>
    </message>
    <message>
        <source>The layer&apos;s large network, which holds most of what the model knows.</source>
        <translation>Das große Netz der Schicht, in dem das meiste Wissen des Modells steckt.</translation>
    </message>
    <message>
        <source>Chooses which experts each token goes to.</source>
        <translation>Wählt, zu welchen Experten jedes Token geht.</translation>
    </message>
    <message>
        <source>The few small networks, of many, that were chosen for each token.</source>
        <translation>Die wenigen kleinen Netze, die unter vielen für jedes Token gewählt wurden.</translation>
    </message>
    <message>
        <source>The network that every token goes through, beside its chosen experts.</source>
        <translation>Das Netz, das jedes Token neben seinen gewählten Experten durchläuft.</translation>
    </message>
    <message>
        <source>Looks up what the model has stored about short runs of tokens.</source>
        <translation>Schlägt nach, was das Modell über kurze Tokenfolgen gespeichert hat.</translation>
    </message>
    <message>
        <source>Mixes the parallel copies of a token&apos;s numbers that this model keeps.</source>
        <translation>Mischt die parallelen Kopien der Zahlen eines Tokens, die dieses Modell führt.</translation>
    </message>
    <message>
        <source>Scores every token that could come next.</source>
        <translation>Bewertet jedes Token, das als nächstes kommen könnte.</translation>
    </message>
    <message>
        <source>Brings parts of the conversation from RAM to the card.</source>
        <translation>Holt Teile der Unterhaltung aus dem RAM auf die Karte.</translation>
    </message>
    <message>
        <source>Guesses the next few tokens, which the model then checks at once.</source>
        <translation>Rät die nächsten Token, die das Modell dann auf einmal prüft.</translation>
    </message>
    <message>
        <source>Copies the tokens to the device, and their scores back.</source>
        <translation>Kopiert die Token zum Gerät und ihre Bewertungen zurück.</translation>
    </message>
    <message>
        <source>Picks the next token from the scores.</source>
        <translation>Wählt das nächste Token anhand der Bewertungen.</translation>
    </message>
    <message>
        <source>The cost of taking these timings.</source>
        <translation>Der Aufwand für diese Zeitmessung.</translation>
    </message>
    <message>
        <source>The card waits for experts to arrive over PCIe.</source>
        <translation>Die Karte wartet, bis Experten über PCIe ankommen.</translation>
    </message>
    <message>
        <source>The card waits for the processor to compute experts that are not in VRAM.</source>
        <translation>Die Karte wartet, bis der Prozessor Experten berechnet, die nicht im VRAM sind.</translation>
    </message>
    <message>
        <source>The model waits for weights that are read from its file.</source>
        <translation>Das Modell wartet auf Gewichte, die aus seiner Datei gelesen werden.</translation>
    </message>
    <message>
        <source>One card waits for the other&apos;s layers.</source>
        <translation>Eine Karte wartet auf die Schichten der anderen.</translation>
    </message>
    <message>
        <source>How fast the reply is written. A token is about three quarters of a word.</source>
        <translation>Wie schnell die Antwort geschrieben wird. Ein Token ist etwa ein Dreiviertelwort.</translation>
    </message>
    <message>
        <source>How fast the model reads what it has not seen yet, before it answers.</source>
        <translation>Wie schnell das Modell vor der Antwort liest, was es noch nicht kennt.</translation>
    </message>
    <message>
        <source>What the cards draw for each token. 3,600 joules are one watt-hour.</source>
        <translation>Was die Karten pro Token verbrauchen. 3.600 Joule sind eine Wattstunde.</translation>
    </message>
    <message>
        <source>How many quick guesses at the next tokens were right. Each saves a step.</source>
        <translation>Wie viele schnelle Vermutungen über die nächsten Token stimmten. Jede spart einen Schritt.</translation>
    </message>
    <message>
        <source>The replies that are being worked on at once, and what waits for its turn, from the chat and the API together.</source>
        <translation>Die Antworten, die gleichzeitig bearbeitet werden, und was noch wartet, aus Chat und API zusammen.</translation>
    </message>
    <message>
        <source>How much of the room for conversations the running replies hold.</source>
        <translation>Wie viel des Platzes für Unterhaltungen die laufenden Antworten belegen.</translation>
    </message>
    <message>
        <source>How much of the prompts since the model was loaded did not have to be read again, since an earlier one began alike.</source>
        <translation>Wie viel der Prompts seit dem Laden nicht erneut gelesen werden musste, weil ein früherer gleich begann.</translation>
    </message>
    <message>
        <source>How near writing comes to the speed at which memory can be read.</source>
        <translation>Wie nahe das Schreiben dem Tempo kommt, mit dem sich der Speicher lesen lässt.</translation>
    </message>
    <message>
        <source>Speed and readings over time. Point at it for the values at a moment.</source>
        <translation>Tempo und Messwerte im Zeitverlauf. Zeige darauf, um die Werte eines Moments zu sehen.</translation>
    </message>
    <message>
        <source>Each token passes through every layer, and in a layer through each stage.</source>
        <translation>Jedes Token durchläuft jede Schicht und darin jede Stufe.</translation>
    </message>
    <message>
        <source>Where the time of one step goes, over all layers.</source>
        <translation>Wohin die Zeit eines Schritts geht, über alle Schichten.</translation>
    </message>
    <message>
        <source>This model uses a few of its many experts for each token. The hit rate is the share of those that were already on the fastest device.</source>
        <translation>Dieses Modell nutzt pro Token wenige seiner vielen Experten. Die Trefferquote ist der Anteil, der schon auf dem schnellsten Gerät lag.</translation>
    </message>
    <message>
        <source>The share of the experts in use that were already on the fastest device.</source>
        <translation>Der Anteil der genutzten Experten, der schon auf dem schnellsten Gerät lag.</translation>
    </message>
    <message>
        <source>VRAM traffic</source>
        <translation>VRAM-Verkehr</translation>
    </message>
    <message>
        <source>Clock</source>
        <translation>Takt</translation>
    </message>
    <message>
        <source>Memory clock</source>
        <translation>Speichertakt</translation>
    </message>
    <message>
        <source>Throttling</source>
        <translation>Drosselung</translation>
    </message>
    <message>
        <source>PCIe link</source>
        <translation>PCIe-Verbindung</translation>
    </message>
    <message>
        <source>Resizable BAR</source>
        <translation>Resizable BAR</translation>
    </message>
    <message>
        <source>Swap</source>
        <translation>Auslagerung</translation>
    </message>
    <message>
        <source>layer {0}</source>
        <translation>Schicht {0}</translation>
    </message>
    <message>
        <source>expert 0</source>
        <translation>Experte 0</translation>
    </message>
    <message>
        <source>The parts of the model that every token uses.</source>
        <translation>Die Teile des Modells, die jedes Token nutzt.</translation>
    </message>
    <message>
        <source>The most used experts, kept on the card.</source>
        <translation>Die meistgenutzten Experten, auf der Karte gehalten.</translation>
    </message>
    <message>
        <source>Experts in RAM that the card can read directly.</source>
        <translation>Experten im RAM, die die Karte direkt lesen kann.</translation>
    </message>
    <message>
        <source>What the model remembers of the conversation. A larger context takes more.</source>
        <translation>Was sich das Modell von der Unterhaltung merkt. Ein größerer Kontext braucht mehr.</translation>
    </message>
    <message>
        <source>Room for working results.</source>
        <translation>Platz für Zwischenergebnisse.</translation>
    </message>
    <message>
        <source>The small network that guesses the next tokens.</source>
        <translation>Das kleine Netz, das die nächsten Token rät.</translation>
    </message>
    <message>
        <source>The card&apos;s memory that is in use, less what the model&apos;s plan takes.</source>
        <translation>Der belegte Speicher der Karte, abzüglich dessen, was der Plan des Modells braucht.</translation>
    </message>
    <message>
        <source>Other programs, the system, and Arclight&apos;s window.</source>
        <translation>Andere Programme, das System und Arclights Fenster.</translation>
    </message>
    <message>
        <source>What the card draws, and its limit.</source>
        <translation>Was die Karte verbraucht, und ihr Limit.</translation>
    </message>
    <message>
        <source>The card&apos;s own memory.</source>
        <translation>Der eigene Speicher der Karte.</translation>
    </message>
    <message>
        <source>How much of the card&apos;s memory is read and written each second.</source>
        <translation>Wie viel Kartenspeicher pro Sekunde gelesen und geschrieben wird.</translation>
    </message>
    <message>
        <source>The share of the time for which the card is working.</source>
        <translation>Der Anteil der Zeit, in dem die Karte arbeitet.</translation>
    </message>
    <message>
        <source>How fast the card&apos;s chip runs now.</source>
        <translation>Wie schnell der Chip der Karte gerade läuft.</translation>
    </message>
    <message>
        <source>How fast the card&apos;s memory runs now.</source>
        <translation>Wie schnell der Speicher der Karte gerade läuft.</translation>
    </message>
    <message>
        <source>Why the card is holding its speed back, if it is.</source>
        <translation>Warum die Karte ihr Tempo drosselt, falls sie es tut.</translation>
    </message>
    <message>
        <source>The generation and the lanes of the card&apos;s connection to the PC.</source>
        <translation>Generation und Lanes der Verbindung der Karte zum PC.</translation>
    </message>
    <message>
        <source>A firmware setting that lets the processor reach all of the card&apos;s memory.</source>
        <translation>Eine Firmware-Einstellung, mit der der Prozessor den ganzen Kartenspeicher erreicht.</translation>
    </message>
    <message>
        <source>The share of all of the processor&apos;s cores that is in use.</source>
        <translation>Der genutzte Anteil aller Prozessorkerne.</translation>
    </message>
    <message>
        <source>Memory that the system has moved to the disk, which is far slower than RAM.</source>
        <translation>Speicher, den das System auf die Platte verschoben hat, die viel langsamer ist als RAM.</translation>
    </message>
    <message>
        <source>{0} ago</source>
        <translation>vor {0}</translation>
    </message>
    <message>
        <source>Readings over time</source>
        <translation>Messwerte im Zeitverlauf</translation>
    </message>
    <message>
        <source>Dismiss</source>
        <translation>Ausblenden</translation>
    </message>
    <message>
        <source>Where the model runs.</source>
        <translation>Wo das Modell läuft.</translation>
    </message>
    <message>
        <source>System</source>
        <translation>System</translation>
    </message>
    <message>
        <source>Light</source>
        <translation>Hell</translation>
    </message>
    <message>
        <source>Dark</source>
        <translation>Dunkel</translation>
    </message>
    <message>
        <source>On</source>
        <translation>An</translation>
    </message>
    <message>
        <source>Off</source>
        <translation>Aus</translation>
    </message>
    <message>
        <source>The model has been unloaded, and its memory is free for other programs.</source>
        <translation>Das Modell wurde entladen, und sein Speicher ist frei für andere Programme.</translation>
    </message>
    <message>
        <source>Open Arclight</source>
        <translation>Arclight öffnen</translation>
    </message>
    <message>
        <source>Stop serving at {0}</source>
        <translation>API unter {0} stoppen</translation>
    </message>
    <message>
        <source>Quit</source>
        <translation>Beenden</translation>
    </message>
    <message>
        <source>Arclight is still running</source>
        <translation>Arclight läuft weiter</translation>
    </message>
    <message>
        <source>Quit it from this icon&apos;s menu.</source>
        <translation>Beende es im Menü dieses Symbols.</translation>
    </message>
    <message>
        <source>A download has failed.</source>
        <translation>Ein Download ist fehlgeschlagen.</translation>
    </message>
    <message>
        <source>A reply has failed.</source>
        <translation>Eine Antwort ist fehlgeschlagen.</translation>
    </message>
    <message>
        <source>A reply is ready.</source>
        <translation>Eine Antwort ist fertig.</translation>
    </message>
    <message>
        <source>Add files or folders, or drop them here. They are read again whenever they change.</source>
        <translation>Füge Dateien oder Ordner hinzu, oder lege sie hier ab. Bei jeder Änderung werden sie neu gelesen.</translation>
    </message>
    <message>
        <source>The model reads a pinned project while the PC is idle, so its first answer is quick.</source>
        <translation>Das Modell liest ein angeheftetes Projekt, wenn der PC untätig ist, damit die erste Antwort schnell kommt.</translation>
    </message>
    <message>
        <source>Its index and its copy of the text are deleted. Your own files stay where they are.</source>
        <translation>Sein Index und seine Kopie des Textes werden gelöscht. Deine Dateien bleiben, wo sie sind.</translation>
    </message>
    <message>
        <source>Name of the project</source>
        <translation>Name des Projekts</translation>
    </message>
    <message>
        <source>Instructions</source>
        <translation>Anweisungen</translation>
    </message>
    <message>
        <source>What the model should know or do in these chats</source>
        <translation>Was das Modell in diesen Chats wissen oder tun soll</translation>
    </message>
    <message>
        <source> · The model is reading it ahead of your first question</source>
        <translation> · Das Modell liest es vor deiner ersten Frage</translation>
    </message>
    <message>
        <source>1 thing left out</source>
        <translation>1 Element ausgelassen</translation>
    </message>
    <message>
        <source>{0} things left out</source>
        <translation>{0} Elemente ausgelassen</translation>
    </message>
    <message>
        <source>Take out</source>
        <translation>Herausnehmen</translation>
    </message>
    <message>
        <source>Take out {0}</source>
        <translation>{0} herausnehmen</translation>
    </message>
    <message>
        <source>Remove the project</source>
        <translation>Projekt entfernen</translation>
    </message>
    <message>
        <source>Delete its chats too</source>
        <translation>Auch seine Chats löschen</translation>
    </message>
    <message>
        <source>Otherwise they are kept, with whatever they quote.</source>
        <translation>Sonst bleiben sie erhalten, mit allem, was sie zitieren.</translation>
    </message>
    <message>
        <source>Indexing</source>
        <translation>Indizierung</translation>
    </message>
    <message>
        <source>And {0} more.</source>
        <translation>Und {0} weitere.</translation>
    </message>
    <message>
        <source>{0} more, added earlier</source>
        <translation>{0} weitere, früher hinzugefügt</translation>
    </message>
    <message>
        <source>Take them out</source>
        <translation>Herausnehmen</translation>
    </message>
    <message>
        <source>All projects</source>
        <translation>Alle Projekte</translation>
    </message>
    <message>
        <source>New chat here</source>
        <translation>Neuer Chat hier</translation>
    </message>
    <message>
        <source>Chats</source>
        <translation>Chats</translation>
    </message>
    <message>
        <source>None yet.</source>
        <translation>Noch keine.</translation>
    </message>
    <message>
        <source>Files</source>
        <translation>Dateien</translation>
    </message>
    <message>
        <source>Add files…</source>
        <translation>Dateien hinzufügen…</translation>
    </message>
    <message>
        <source>Add a folder…</source>
        <translation>Ordner hinzufügen…</translation>
    </message>
    <message>
        <source>Add files</source>
        <translation>Dateien hinzufügen</translation>
    </message>
    <message>
        <source>Chat with your documents. They stay on this PC, and answers cite their page.</source>
        <translation>Chatte mit deinen Dokumenten. Sie bleiben auf diesem PC, und Antworten nennen die Seite.</translation>
    </message>
    <message>
        <source>No projects yet. A project holds files and folders, instructions, and chats about them.</source>
        <translation>Noch keine Projekte. Ein Projekt enthält Dateien und Ordner, Anweisungen und Chats dazu.</translation>
    </message>
    <message>
        <source>New chat</source>
        <translation>Neuer Chat</translation>
    </message>
    <message>
        <source>Open</source>
        <translation>Öffnen</translation>
    </message>
    <message>
        <source>New chat in {0}</source>
        <translation>Neuer Chat in {0}</translation>
    </message>
    <message>
        <source>Open {0}</source>
        <translation>{0} öffnen</translation>
    </message>
    <message>
        <source>Projects</source>
        <translation>Projekte</translation>
    </message>
    <message>
        <source>New project</source>
        <translation>Neues Projekt</translation>
    </message>
    <message>
        <source>What does not fit the context is searched by its words. Two small English models, 180 MB to download, also find what is put in other words.</source>
        <translation>Was nicht in den Kontext passt, wird nach Wörtern durchsucht. Zwei kleine englische Modelle, 180 MB Download, finden auch anders Formuliertes.</translation>
    </message>
    <message>
        <source>Embedding model</source>
        <translation>Embedding-Modell</translation>
    </message>
    <message>
        <source>Finds passages by their meaning, beside their words.</source>
        <translation>Findet Passagen nach Bedeutung, nicht nur nach Wörtern.</translation>
    </message>
    <message>
        <source>Reads the best passages, and puts them in order.</source>
        <translation>Liest die besten Passagen und ordnet sie.</translation>
    </message>
    <message>
        <source>Get them</source>
        <translation>Holen</translation>
    </message>
    <message>
        <source>Search by meaning</source>
        <translation>Suche nach Bedeutung</translation>
    </message>
    <message>
        <source>1 passage</source>
        <translation>1 Passage</translation>
    </message>
    <message>
        <source>{0} passages</source>
        <translation>{0} Passagen</translation>
    </message>
    <message>
        <source>No text yet</source>
        <translation>Noch kein Text</translation>
    </message>
    <message>
        <source>Reading: {0} to go</source>
        <translation>Liest: noch {0}</translation>
    </message>
    <message>
        <source>{0}, searchable by words. Preparing search by meaning: {1}</source>
        <translation>{0}, nach Wörtern durchsuchbar. Suche nach Bedeutung wird vorbereitet: {1}</translation>
    </message>
    <message>
        <source>Its files cannot be read just now.</source>
        <translation>Seine Dateien sind gerade nicht lesbar.</translation>
    </message>
    <message>
        <source>This PC has no keyring, so the server&apos;s key is kept only until Arclight closes.</source>
        <translation>Dieser PC hat keinen Schlüsselbund, daher bleibt der Schlüssel des Servers nur, bis Arclight endet.</translation>
    </message>
    <message>
        <source>{0} is no longer served: choose another.</source>
        <translation>{0} wird nicht mehr angeboten: Wähle ein anderes.</translation>
    </message>
    <message>
        <source>The key of {0} is not in the system&apos;s keyring, or that is locked: unlock it, or add the server again on the Models page.</source>
        <translation>Der Schlüssel von {0} ist nicht im Schlüsselbund, oder dieser ist gesperrt: Entsperre ihn, oder füge den Server auf der Seite Modelle neu hinzu.</translation>
    </message>
    <message>
        <source>The context is nearly full, and the oldest messages will soon be left out. The model can summarise them now, and go on from that.</source>
        <translation>Der Kontext ist fast voll, und die ältesten Nachrichten fallen bald weg. Das Modell kann sie jetzt zusammenfassen und damit weitermachen.</translation>
    </message>
    <message>
        <source>Importing…</source>
        <translation>Importiert…</translation>
    </message>
    <message>
        <source>Deleted {0}.</source>
        <translation>Gelöscht: {0}.</translation>
    </message>
    <message>
        <source>A tool call in “{0}” waits for you.</source>
        <translation>Ein Werkzeugaufruf in „{0}“ wartet auf dich.</translation>
    </message>
    <message>
        <source>1 conversation</source>
        <translation>1 Unterhaltung</translation>
    </message>
    <message>
        <source>{0} conversations</source>
        <translation>{0} Unterhaltungen</translation>
    </message>
    <message>
        <source>Saved {0} in {1}.</source>
        <translation>{0} in {1} gespeichert.</translation>
    </message>
    <message>
        <source>Summarise</source>
        <translation>Zusammenfassen</translation>
    </message>
    <message>
        <source>Show</source>
        <translation>Anzeigen</translation>
    </message>
    <message>
        <source>It applies at the next start. The translations were made by a language model.</source>
        <translation>Gilt ab dem nächsten Start. Die Übersetzungen stammen von einem Sprachmodell.</translation>
    </message>
    <message>
        <source>Conversations (*.json *.jsonl *.zip)</source>
        <translation>Unterhaltungen (*.json *.jsonl *.zip)</translation>
    </message>
    <message>
        <source>Show the engine&apos;s options</source>
        <translation>Engine-Optionen anzeigen</translation>
    </message>
    <message>
        <source>Language</source>
        <translation>Sprache</translation>
    </message>
    <message>
        <source>Default system prompt</source>
        <translation>Standard-Systemprompt</translation>
    </message>
    <message>
        <source>How the model should behave</source>
        <translation>Wie sich das Modell verhalten soll</translation>
    </message>
    <message>
        <source>Each new chat begins with it. Chat settings can change it there.</source>
        <translation>Jeder neue Chat beginnt damit. Die Chat-Einstellungen können ihn dort ändern.</translation>
    </message>
    <message>
        <source>Backup</source>
        <translation>Sicherung</translation>
    </message>
    <message>
        <source>Restore</source>
        <translation>Wiederherstellen</translation>
    </message>
    <message>
        <source>Import conversations</source>
        <translation>Unterhaltungen importieren</translation>
    </message>
    <message>
        <source>Appearance</source>
        <translation>Aussehen</translation>
    </message>
    <message>
        <source>Always there</source>
        <translation>Immer da</translation>
    </message>
    <message>
        <source>Your data</source>
        <translation>Deine Daten</translation>
    </message>
    <message>
        <source>Help</source>
        <translation>Hilfe</translation>
    </message>
    <message>
        <source>Advanced</source>
        <translation>Erweitert</translation>
    </message>
    <message>
        <source>Hide the engine&apos;s options</source>
        <translation>Engine-Optionen ausblenden</translation>
    </message>
    <message>
        <source>Folder</source>
        <translation>Ordner</translation>
    </message>
    <message>
        <source>Export all conversations</source>
        <translation>Alle Unterhaltungen exportieren</translation>
    </message>
    <message>
        <source>Backups</source>
        <translation>Sicherungen</translation>
    </message>
    <message>
        <source>Import the conversations in a folder</source>
        <translation>Unterhaltungen eines Ordners importieren</translation>
    </message>
    <message>
        <source>The engine chooses these by itself. A change applies at the next load.</source>
        <translation>Die Engine wählt diese selbst. Eine Änderung gilt beim nächsten Laden.</translation>
    </message>
    <message>
        <source>None yet</source>
        <translation>Noch keine</translation>
    </message>
    <message>
        <source>From Arclight, ChatGPT, LM Studio or Jan.</source>
        <translation>Aus Arclight, ChatGPT, LM Studio oder Jan.</translation>
    </message>
    <message>
        <source>Import a file</source>
        <translation>Datei importieren</translation>
    </message>
    <message>
        <source>Import a folder</source>
        <translation>Ordner importieren</translation>
    </message>
    <message>
        <source>To a folder, each as a JSON file with its pictures.</source>
        <translation>In einen Ordner, jede als JSON-Datei mit ihren Bildern.</translation>
    </message>
    <message>
        <source>Export all</source>
        <translation>Alle exportieren</translation>
    </message>
    <message>
        <source>Made daily. Restoring keeps the present file too.</source>
        <translation>Täglich erstellt. Beim Wiederherstellen bleibt auch die jetzige Datei.</translation>
    </message>
    <message>
        <source>Test this PC, and save a report for a bug.</source>
        <translation>Teste diesen PC und speichere einen Fehlerbericht.</translation>
    </message>
    <message>
        <source>Search conversations</source>
        <translation>Unterhaltungen durchsuchen</translation>
    </message>
    <message>
        <source>Temporary chat</source>
        <translation>Temporärer Chat</translation>
    </message>
    <message>
        <source>Fold the sidebar</source>
        <translation>Seitenleiste einklappen</translation>
    </message>
    <message>
        <source>Back to the temporary chat</source>
        <translation>Zurück zum temporären Chat</translation>
    </message>
    <message>
        <source>Nothing found.</source>
        <translation>Nichts gefunden.</translation>
    </message>
    <message>
        <source>Your chats will appear here.</source>
        <translation>Deine Chats erscheinen hier.</translation>
    </message>
    <message>
        <source>Conversations are not being saved.</source>
        <translation>Unterhaltungen werden nicht gespeichert.</translation>
    </message>
    <message>
        <source>Unfold the sidebar</source>
        <translation>Seitenleiste ausklappen</translation>
    </message>
    <message>
        <source>Chat</source>
        <translation>Chat</translation>
    </message>
    <message>
        <source>Copy code</source>
        <translation>Code kopieren</translation>
    </message>
    <message>
        <source>Table</source>
        <translation>Tabelle</translation>
    </message>
    <message>
        <source>Use {0} in this chat</source>
        <translation>{0} in diesem Chat verwenden</translation>
    </message>
    <message>
        <source>The log of {0}</source>
        <translation>Das Protokoll von {0}</translation>
    </message>
    <message>
        <source>It has logged nothing.</source>
        <translation>Er hat nichts protokolliert.</translation>
    </message>
    <message>
        <source>Open the sign-in page</source>
        <translation>Anmeldeseite öffnen</translation>
    </message>
    <message>
        <source>Start</source>
        <translation>Starten</translation>
    </message>
    <message>
        <source>Log</source>
        <translation>Protokoll</translation>
    </message>
    <message>
        <source>Edit {0}</source>
        <translation>{0} bearbeiten</translation>
    </message>
    <message>
        <source>Remove {0}</source>
        <translation>{0} entfernen</translation>
    </message>
    <message>
        <source>Mixes each token&apos;s numbers with those of the few tokens before it.</source>
        <translation>Mischt die Zahlen jedes Tokens mit denen der wenigen Tokens davor.</translation>
    </message>
    <message>
        <source>Adds what the model has stored about each token for this layer.</source>
        <translation>Fügt hinzu, was das Modell für diese Schicht über jedes Token gespeichert hat.</translation>
    </message>
    <message>
        <source>In this chat</source>
        <translation>In diesem Chat</translation>
    </message>
    <message>
        <source>Ask again</source>
        <translation>Wieder fragen</translation>
    </message>
    <message>
        <source>1 tool</source>
        <translation>1 Werkzeug</translation>
    </message>
    <message>
        <source>{0} tools</source>
        <translation>{0} Werkzeuge</translation>
    </message>
    <message>
        <source>Use tools</source>
        <translation>Werkzeuge</translation>
    </message>
    <message>
        <source>Add or manage servers…</source>
        <translation>Server hinzufügen oder verwalten…</translation>
    </message>
    <message>
        <source>{0} servers</source>
        <translation>{0} Server</translation>
    </message>
    <message>
        <source>What the model may use in a chat. Each call is shown to you before it runs.</source>
        <translation>Was das Modell in einem Chat nutzen darf. Jeder Aufruf wird dir vorher gezeigt.</translation>
    </message>
    <message>
        <source>None yet. An MCP server gives the model tools, such as for your files or for git.</source>
        <translation>Noch keine. Ein MCP-Server gibt dem Modell Werkzeuge, etwa für deine Dateien oder für git.</translation>
    </message>
    <message>
        <source>Works out arithmetic exactly.</source>
        <translation>Rechnet exakt.</translation>
    </message>
    <message>
        <source>Tells the date and the time, in any time zone.</source>
        <translation>Nennt Datum und Uhrzeit, in jeder Zeitzone.</translation>
    </message>
    <message>
        <source>Searches the documents of the chat&apos;s project, beyond what it is given.</source>
        <translation>Durchsucht die Dokumente des Projekts über das Mitgegebene hinaus.</translation>
    </message>
    <message>
        <source>Searches through the service that you name, and reads public pages.</source>
        <translation>Sucht über den Dienst, den du angibst, und liest öffentliche Seiten.</translation>
    </message>
    <message>
        <source>Remove {0}, with its secrets and all that you have allowed it?</source>
        <translation>{0} entfernen, samt Geheimnissen und allem, was du erlaubt hast?</translation>
    </message>
    <message>
        <source>Built in</source>
        <translation>Eingebaut</translation>
    </message>
    <message>
        <source>Limits</source>
        <translation>Grenzen</translation>
    </message>
    <message>
        <source>MCP servers</source>
        <translation>MCP-Server</translation>
    </message>
    <message>
        <source>Add a server</source>
        <translation>Server hinzufügen</translation>
    </message>
    <message>
        <source>The system has no keyring that takes secrets, so they last until Arclight closes.</source>
        <translation>Das System hat keinen Schlüsselbund für Geheimnisse, daher gelten sie, bis Arclight endet.</translation>
    </message>
    <message>
        <source>Search service</source>
        <translation>Suchdienst</translation>
    </message>
    <message>
        <source>Address or key of the search service</source>
        <translation>Adresse oder Schlüssel des Suchdienstes</translation>
    </message>
    <message>
        <source>Its key is saved</source>
        <translation>Sein Schlüssel ist gespeichert</translation>
    </message>
    <message>
        <source>Its API key</source>
        <translation>Sein API-Schlüssel</translation>
    </message>
    <message>
        <source>Such as http://localhost:8888</source>
        <translation>Etwa http://localhost:8888</translation>
    </message>
    <message>
        <source>No service</source>
        <translation>Kein Dienst</translation>
    </message>
    <message>
        <source>Choose the file in which another app keeps its MCP servers, such as Claude&apos;s claude_desktop_config.json, the mcp.json of Cursor, LM Studio or VS Code, Jan&apos;s mcp_config.json, or Codex&apos;s config.toml. What you have allowed there is not taken over.</source>
        <translation>Wähle die Datei, in der eine andere App ihre MCP-Server führt, etwa Claudes claude_desktop_config.json, die mcp.json von Cursor, LM Studio oder VS Code, Jans mcp_config.json oder die config.toml von Codex. Was du dort erlaubt hast, wird nicht übernommen.</translation>
    </message>
    <message>
        <source>A local server is a program that can do all that you can on this PC, and a remote one gets what the model sends it. Add only those that you trust.</source>
        <translation>Ein lokaler Server ist ein Programm, das auf diesem PC alles kann, was du kannst, und ein entfernter erhält, was das Modell ihm sendet. Füge nur hinzu, wem du vertraust.</translation>
    </message>
    <message>
        <source>JSON of the servers</source>
        <translation>JSON der Server</translation>
    </message>
    <message>
        <source>Choose a file…</source>
        <translation>Datei wählen…</translation>
    </message>
    <message>
        <source>Form</source>
        <translation>Formular</translation>
    </message>
    <message>
        <source>Paste JSON</source>
        <translation>JSON einfügen</translation>
    </message>
    <message>
        <source>Import</source>
        <translation>Importieren</translation>
    </message>
    <message>
        <source>Back</source>
        <translation>Zurück</translation>
    </message>
    <message>
        <source>Next</source>
        <translation>Weiter</translation>
    </message>
    <message>
        <source>MCP server</source>
        <translation>MCP-Server</translation>
    </message>
    <message>
        <source>Save and start</source>
        <translation>Speichern und starten</translation>
    </message>
    <message>
        <source>Add and start</source>
        <translation>Hinzufügen und starten</translation>
    </message>
    <message>
        <source>Edit the server</source>
        <translation>Server bearbeiten</translation>
    </message>
    <message>
        <source>Import servers</source>
        <translation>Server importieren</translation>
    </message>
    <message>
        <source>This is what will run</source>
        <translation>Das wird ausgeführt</translation>
    </message>
    <message>
        <source>Add {0}</source>
        <translation>{0} hinzufügen</translation>
    </message>
    <message>
        <source>Connects to</source>
        <translation>Verbindet sich mit</translation>
    </message>
    <message>
        <source>Runs</source>
        <translation>Führt aus</translation>
    </message>
    <message>
        <source>Replaces the one that you have</source>
        <translation>Ersetzt den vorhandenen</translation>
    </message>
    <message>
        <source>What it runs</source>
        <translation>Was er ausführt</translation>
    </message>
    <message>
        <source>One on each line. Their values go into the system&apos;s keyring.</source>
        <translation>Eine pro Zeile. Ihre Werte kommen in den Schlüsselbund des Systems.</translation>
    </message>
    <message>
        <source>Authorization: Bearer …   (none, to sign in with the browser)</source>
        <translation>Authorization: Bearer …   (leer, um sich im Browser anzumelden)</translation>
    </message>
    <message>
        <source>Variables or headers</source>
        <translation>Variablen oder Header</translation>
    </message>
    <message>
        <source>Folder to run in</source>
        <translation>Arbeitsordner</translation>
    </message>
    <message>
        <source>Optional</source>
        <translation>Optional</translation>
    </message>
    <message>
        <source>Headers</source>
        <translation>Header</translation>
    </message>
    <message>
        <source>Environment variables</source>
        <translation>Umgebungsvariablen</translation>
    </message>
    <message>
        <source>NAME=value</source>
        <translation>NAME=Wert</translation>
    </message>
    <message>
        <source>Name: value</source>
        <translation>Name: Wert</translation>
    </message>
    <message>
        <source>Write each line as {0}.</source>
        <translation>Schreibe jede Zeile als {0}.</translation>
    </message>
    <message>
        <source>The command has a quotation mark that is not closed.</source>
        <translation>Im Befehl ist ein Anführungszeichen nicht geschlossen.</translation>
    </message>
    <message>
        <source>Name</source>
        <translation>Name</translation>
    </message>
    <message>
        <source>Command or URL</source>
        <translation>Befehl oder URL</translation>
    </message>
    <message>
        <source>Arclight {0} is out.</source>
        <translation>Arclight {0} ist erschienen.</translation>
    </message>
    <message>
        <source>This is the newest.</source>
        <translation>Das ist die neueste Version.</translation>
    </message>
    <message>
        <source>Open its page</source>
        <translation>Seite öffnen</translation>
    </message>
    <message>
        <source>Copied</source>
        <translation>Kopiert</translation>
    </message>
    <message>
        <source>Some of what was written is not saved yet: copy it, or mend the cause, then close.</source>
        <translation>Ein Teil des Geschriebenen ist noch nicht gespeichert: Kopiere ihn oder behebe die Ursache, und schließe dann.</translation>
    </message>
    <message>
        <source>Start afresh</source>
        <translation>Neu anfangen</translation>
    </message>
    <message>
        <source>Close anyway</source>
        <translation>Trotzdem schließen</translation>
    </message>
    <message>
        <source>Theme</source>
        <translation>Design</translation>
    </message>
    <message>
        <source>Light, dark, or whichever your system uses.</source>
        <translation>Hell, dunkel oder wie dein System.</translation>
    </message>
    <message>
        <source>Text size</source>
        <translation>Textgröße</translation>
    </message>
    <message>
        <source>The size of messages, in pixels.</source>
        <translation>Die Größe der Nachrichten, in Pixeln.</translation>
    </message>
    <message>
        <source>Speech model</source>
        <translation>Spracherkennungsmodell</translation>
    </message>
    <message>
        <source>Whisper&apos;s size, for dictation. A larger one hears better, and takes longer.</source>
        <translation>Whispers Größe für das Diktat. Ein größeres hört besser und braucht länger.</translation>
    </message>
    <message>
        <source>Power ceiling (W)</source>
        <translation>Leistungsgrenze (W)</translation>
    </message>
    <message>
        <source>For each card.</source>
        <translation>Für jede Karte.</translation>
    </message>
    <message>
        <source>Temperature ceiling (°C)</source>
        <translation>Temperaturgrenze (°C)</translation>
    </message>
    <message>
        <source>Likewise.</source>
        <translation>Ebenso.</translation>
    </message>
    <message>
        <source>Device</source>
        <translation>Gerät</translation>
    </message>
    <message>
        <source>Where the model runs: auto, cpu, sycl[:N[,M]] or cuda[:N[,M]].</source>
        <translation>Wo das Modell läuft: auto, cpu, sycl[:N[,M]] oder cuda[:N[,M]].</translation>
    </message>
    <message>
        <source>GPU fast paths</source>
        <translation>Schnelle GPU-Pfade</translation>
    </message>
    <message>
        <source>Graphs, matrix units and tuned kernel shapes. Switch them off if the GPU fails.</source>
        <translation>Graphen, Matrixeinheiten und abgestimmte Kernelformen. Schalte sie aus, wenn die GPU versagt.</translation>
    </message>
    <message>
        <source>Threads</source>
        <translation>Threads</translation>
    </message>
    <message>
        <source>How many processor threads compute.</source>
        <translation>Wie viele Prozessor-Threads rechnen.</translation>
    </message>
    <message>
        <source>Instruction set</source>
        <translation>Befehlssatz</translation>
    </message>
    <message>
        <source>Which of the processor&apos;s vector instructions are used.</source>
        <translation>Welche Vektorbefehle des Prozessors genutzt werden.</translation>
    </message>
    <message>
        <source>How many tokens a conversation can hold.</source>
        <translation>Wie viele Token eine Unterhaltung fasst.</translation>
    </message>
    <message>
        <source>Parallel requests</source>
        <translation>Parallele Anfragen</translation>
    </message>
    <message>
        <source>The most replies that are written at once. They share the context&apos;s memory.</source>
        <translation>Wie viele Antworten höchstens gleichzeitig entstehen. Sie teilen sich den Speicher des Kontexts.</translation>
    </message>
    <message>
        <source>Cache precision</source>
        <translation>Cache-Genauigkeit</translation>
    </message>
    <message>
        <source>How attention&apos;s keys and values are stored: by default in 8 bits on a GPU, and else 16.</source>
        <translation>Wie Keys und Values der Attention gespeichert werden: standardmäßig mit 8 Bit auf einer GPU, sonst 16.</translation>
    </message>
    <message>
        <source>Cache in VRAM</source>
        <translation>Cache im VRAM</translation>
    </message>
    <message>
        <source>How many tokens of Flash-Next&apos;s cache stay in VRAM, the whole being in RAM; 0 means all.</source>
        <translation>Wie viele Token von Flash-Nexts Cache im VRAM bleiben, während der ganze im RAM liegt; 0 heißt alle.</translation>
    </message>
    <message>
        <source>Prompt chunk</source>
        <translation>Prompt-Abschnitt</translation>
    </message>
    <message>
        <source>How many tokens of a prompt are read at a time.</source>
        <translation>Wie viele Token eines Prompts auf einmal gelesen werden.</translation>
    </message>
    <message>
        <source>VRAM limit (MiB)</source>
        <translation>VRAM-Limit (MiB)</translation>
    </message>
    <message>
        <source>Plan as if each card had only this much memory free.</source>
        <translation>Plant, als hätte jede Karte nur so viel Speicher frei.</translation>
    </message>
    <message>
        <source>VRAM reserve (MiB)</source>
        <translation>VRAM-Reserve (MiB)</translation>
    </message>
    <message>
        <source>How much of each card is left for its kernels and for other programs.</source>
        <translation>Wie viel jeder Karte für ihre Kernel und andere Programme frei bleibt.</translation>
    </message>
    <message>
        <source>Expert cache (MiB)</source>
        <translation>Experten-Cache (MiB)</translation>
    </message>
    <message>
        <source>The most VRAM that experts take, on all cards together.</source>
        <translation>Wie viel VRAM Experten höchstens belegen, auf allen Karten zusammen.</translation>
    </message>
    <message>
        <source>RAM limit (MiB)</source>
        <translation>RAM-Limit (MiB)</translation>
    </message>
    <message>
        <source>The most RAM that the model takes. Experts beyond it are read from the file.</source>
        <translation>Wie viel RAM das Modell höchstens belegt. Weitere Experten werden aus der Datei gelesen.</translation>
    </message>
    <message>
        <source>Absent experts</source>
        <translation>Fehlende Experten</translation>
    </message>
    <message>
        <source>Whether the processor computes them, the GPU reads them from a mirror in RAM, or both.</source>
        <translation>Ob der Prozessor sie berechnet, die GPU sie aus einem Spiegel im RAM liest, oder beides.</translation>
    </message>
    <message>
        <source>Layer split</source>
        <translation>Aufteilung der Schichten</translation>
    </message>
    <message>
        <source>How many layers the first of two cards takes, or auto. For more cards, a list: 16,16.</source>
        <translation>Wie viele Schichten die erste von zwei Karten übernimmt, oder auto. Für mehr Karten eine Liste: 16,16.</translation>
    </message>
    <message>
        <source>Draft tokens</source>
        <translation>Entwurfstoken</translation>
    </message>
    <message>
        <source>How many guessed tokens each step checks; 0 switches speculation off.</source>
        <translation>Wie viele geratene Token jeder Schritt prüft; 0 schaltet die Spekulation aus.</translation>
    </message>
    <message>
        <source>Draft confidence</source>
        <translation>Entwurfssicherheit</translation>
    </message>
    <message>
        <source>The draft head stops at a guess to which it gives less than this probability.</source>
        <translation>Der Entwurfskopf hält bei einer Vermutung unter dieser Wahrscheinlichkeit an.</translation>
    </message>
    <message>
        <source>Pipelined windows</source>
        <translation>Überlappende Fenster</translation>
    </message>
    <message>
        <source>With two cards, whether the first begins the next guesses before these are checked.</source>
        <translation>Ob bei zwei Karten die erste die nächsten Vermutungen beginnt, bevor diese geprüft sind.</translation>
    </message>
    <message>
        <source>The file of the model&apos;s MTP head, if it is not beside the model.</source>
        <translation>Die Datei des MTP-Kopfes, falls sie nicht neben dem Modell liegt.</translation>
    </message>
    <message>
        <source>Draft head&apos;s norm</source>
        <translation>Norm des Entwurfskopfes</translation>
    </message>
    <message>
        <source>Whether Flash-Next&apos;s head normalises each stream or all as one. Replies are the same.</source>
        <translation>Ob Flash-Nexts Kopf jeden Strom einzeln oder alle zusammen normalisiert. Die Antworten sind gleich.</translation>
    </message>
    <message>
        <source>Snapshots in RAM (MiB)</source>
        <translation>Snapshots im RAM (MiB)</translation>
    </message>
    <message>
        <source>Room for what the model has read, so that going back to a conversation is quick.</source>
        <translation>Platz für das Gelesene, damit die Rückkehr zu einer Unterhaltung schnell geht.</translation>
    </message>
    <message>
        <source>Snapshots on disk (MiB)</source>
        <translation>Snapshots auf der Platte (MiB)</translation>
    </message>
    <message>
        <source>The same on disk, where it outlasts a restart; 0 keeps none there.</source>
        <translation>Dasselbe auf der Platte, wo es einen Neustart übersteht; 0 speichert dort nichts.</translation>
    </message>
    <message>
        <source>Projector</source>
        <translation>Projektor</translation>
    </message>
    <message>
        <source>The file of the model&apos;s vision tower, if it is not beside the model.</source>
        <translation>Die Datei des Bild-Encoders, falls sie nicht neben dem Modell liegt.</translation>
    </message>
    <message>
        <source>Picture tokens</source>
        <translation>Bildtoken</translation>
    </message>
    <message>
        <source>The most tokens that one picture takes. More show finer detail, and take longer.</source>
        <translation>Wie viele Token ein Bild höchstens belegt. Mehr zeigen feinere Details und dauern länger.</translation>
    </message>
    <message>
        <source>Higher is more varied; 0 always takes the likeliest token.</source>
        <translation>Höher ist abwechslungsreicher; 0 nimmt immer das wahrscheinlichste Token.</translation>
    </message>
    <message>
        <source>Top-k</source>
        <translation>Top-k</translation>
    </message>
    <message>
        <source>Choose among this many tokens; 0 means all.</source>
        <translation>Wählt unter so vielen Token; 0 heißt alle.</translation>
    </message>
    <message>
        <source>Top-p</source>
        <translation>Top-p</translation>
    </message>
    <message>
        <source>Choose among the likeliest tokens that make up this share.</source>
        <translation>Wählt unter den wahrscheinlichsten Token, die diesen Anteil ausmachen.</translation>
    </message>
    <message>
        <source>Min-p</source>
        <translation>Min-p</translation>
    </message>
    <message>
        <source>Leave out tokens less likely than this share of the likeliest.</source>
        <translation>Lässt Token weg, die unter diesem Anteil des wahrscheinlichsten liegen.</translation>
    </message>
    <message>
        <source>Repeat penalty</source>
        <translation>Wiederholungsstrafe</translation>
    </message>
    <message>
        <source>Above 1, tokens that the reply has used become less likely.</source>
        <translation>Über 1 werden Token, die die Antwort schon nutzte, unwahrscheinlicher.</translation>
    </message>
    <message>
        <source>Presence penalty</source>
        <translation>Präsenzstrafe</translation>
    </message>
    <message>
        <source>Taken once from the score of each token that the reply has used.</source>
        <translation>Wird einmal von der Bewertung jedes schon genutzten Tokens abgezogen.</translation>
    </message>
    <message>
        <source>Frequency penalty</source>
        <translation>Häufigkeitsstrafe</translation>
    </message>
    <message>
        <source>Taken from a token&apos;s score for each time that the reply has used it.</source>
        <translation>Wird für jede Nutzung eines Tokens von dessen Bewertung abgezogen.</translation>
    </message>
    <message>
        <source>DRY strength</source>
        <translation>DRY-Stärke</translation>
    </message>
    <message>
        <source>Above 0, tokens that would repeat an earlier passage become less likely. Try 0.8.</source>
        <translation>Über 0 werden Token unwahrscheinlicher, die eine frühere Passage wiederholen würden. Versuche 0,8.</translation>
    </message>
    <message>
        <source>DRY growth</source>
        <translation>DRY-Wachstum</translation>
    </message>
    <message>
        <source>Each further token of a repetition multiplies that penalty by this.</source>
        <translation>Jedes weitere Token einer Wiederholung multipliziert diese Strafe hiermit.</translation>
    </message>
    <message>
        <source>DRY allowance</source>
        <translation>DRY-Freilänge</translation>
    </message>
    <message>
        <source>A repetition of this many tokens is free.</source>
        <translation>Eine Wiederholung aus so vielen Token ist frei.</translation>
    </message>
    <message>
        <source>Seed</source>
        <translation>Seed</translation>
    </message>
    <message>
        <source>The same seed gives the same reply.</source>
        <translation>Derselbe Seed ergibt dieselbe Antwort.</translation>
    </message>
    <message>
        <source>Reply length</source>
        <translation>Antwortlänge</translation>
    </message>
    <message>
        <source>The most tokens in one reply.</source>
        <translation>Wie viele Token eine Antwort höchstens hat.</translation>
    </message>
    <message>
        <source>Reasoning budget</source>
        <translation>Denkbudget</translation>
    </message>
    <message>
        <source>The most tokens that the model may think for, before it has to answer.</source>
        <translation>Wie viele Token das Modell höchstens denken darf, bevor es antworten muss.</translation>
    </message>
    <message>
        <source>Address</source>
        <translation>Adresse</translation>
    </message>
    <message>
        <source>127.0.0.1 serves this PC alone. Any other address, such as 0.0.0.0, needs a key.</source>
        <translation>127.0.0.1 bedient nur diesen PC. Jede andere Adresse, etwa 0.0.0.0, braucht einen Schlüssel.</translation>
    </message>
    <message>
        <source>Port</source>
        <translation>Port</translation>
    </message>
    <message>
        <source>The port to listen on; 0 takes a free one.</source>
        <translation>Der Port, auf dem gelauscht wird; 0 nimmt einen freien.</translation>
    </message>
    <message>
        <source>API key</source>
        <translation>API-Schlüssel</translation>
    </message>
    <message>
        <source>If there is one, every client must send it.</source>
        <translation>Gibt es einen, muss jeder Client ihn senden.</translation>
    </message>
    <message>
        <source>Allowed origins</source>
        <translation>Erlaubte Ursprünge</translation>
    </message>
    <message>
        <source>Web pages that may call it, such as http://localhost:3000.</source>
        <translation>Webseiten, die sie aufrufen dürfen, etwa http://localhost:3000.</translation>
    </message>
    <message>
        <source>Steps in a turn</source>
        <translation>Schritte pro Runde</translation>
    </message>
    <message>
        <source>How often the model may call tools in a row, before it has to be told to go on.</source>
        <translation>Wie oft das Modell nacheinander Werkzeuge aufrufen darf, bevor es eine neue Aufforderung braucht.</translation>
    </message>
</context>
<context>
    <name>Sentences</name>
    <message>
        <source>Ollama&apos;s port, {0}, is in use: close Ollama, or do without that port.</source>
        <translation>Ollamas Port {0} ist belegt: Schließe Ollama oder verzichte auf diesen Port.</translation>
    </message>
    <message>
        <source>Port {0} is in use by another program, or another Arclight: close that, or choose another port.</source>
        <translation>Port {0} ist von einem anderen Programm oder einem anderen Arclight belegt: Schließe es oder wähle einen anderen Port.</translation>
    </message>
    <message>
        <source>The system keeps port {0} for itself: choose another, above 1023.</source>
        <translation>Das System behält Port {0} für sich: Wähle einen anderen über 1023.</translation>
    </message>
    <message>
        <source>Arclight cannot listen on {0} ({1}): use one of this PC&apos;s own addresses, such as 127.0.0.1.</source>
        <translation>Arclight kann nicht auf {0} lauschen ({1}): Nimm eine Adresse dieses PCs, etwa 127.0.0.1.</translation>
    </message>
    <message>
        <source>Reading the project&apos;s files…</source>
        <translation>Die Dateien des Projekts werden gelesen…</translation>
    </message>
    <message>
        <source>The project may be out of date.</source>
        <translation>Das Projekt ist vielleicht nicht aktuell.</translation>
    </message>
    <message>
        <source>Some of the project&apos;s files are still being read, so this answer lacks them.</source>
        <translation>Einige Dateien des Projekts werden noch gelesen und fehlen in dieser Antwort.</translation>
    </message>
    <message>
        <source>Searching the project…</source>
        <translation>Das Projekt wird durchsucht…</translation>
    </message>
    <message>
        <source>Drawing the scanned pages…</source>
        <translation>Die gescannten Seiten werden gezeichnet…</translation>
    </message>
    <message>
        <source>{0} reads only text, so the {1} left out.</source>
        <translation>{0} liest nur Text; ausgelassen: {1}.</translation>
    </message>
    <message>
        <source>Writing a call of {0}…</source>
        <translation>Ein Aufruf von {0} wird geschrieben…</translation>
    </message>
    <message>
        <source>Looking at the picture…</source>
        <translation>Das Bild wird betrachtet…</translation>
    </message>
    <message>
        <source>Waiting for the model to finish other work…</source>
        <translation>Das Modell erledigt noch andere Arbeit…</translation>
    </message>
    <message>
        <source>Reading the conversation…</source>
        <translation>Der Chat wird gelesen…</translation>
    </message>
    <message>
        <source>The context is full, so the model no longer sees {0}.</source>
        <translation>Der Kontext ist voll, daher sieht das Modell {0} nicht mehr.</translation>
    </message>
    <message>
        <source>That conversation was deleted from the command line.</source>
        <translation>Dieser Chat wurde über die Kommandozeile gelöscht.</translation>
    </message>
    <message>
        <source>Your message is back in {0}.</source>
        <translation>Deine Nachricht steht wieder in {0}.</translation>
    </message>
    <message>
        <source>The call was stopped before it gave a result.</source>
        <translation>Der Aufruf wurde gestoppt, bevor er ein Ergebnis hatte.</translation>
    </message>
    <message>
        <source>The user did not allow this call.</source>
        <translation>Dieser Aufruf wurde nicht erlaubt.</translation>
    </message>
    <message>
        <source>Do not repeat it.</source>
        <translation>Er soll nicht wiederholt werden.</translation>
    </message>
    <message>
        <source>A tool call is required, but there is no tool to call.</source>
        <translation>Ein Werkzeugaufruf ist verlangt, aber es gibt kein Werkzeug.</translation>
    </message>
    <message>
        <source>The model has used the {0} that one turn may take.</source>
        <translation>Das Modell hat das Limit einer Runde erreicht: {0}.</translation>
    </message>
    <message>
        <source>The model goes on without it.</source>
        <translation>Das Modell macht ohne es weiter.</translation>
    </message>
    <message>
        <source>The reply was cut short within a call of {0}.</source>
        <translation>Die Antwort brach mitten in einem Aufruf von {0} ab.</translation>
    </message>
    <message>
        <source>Only the first {0} of {1} calls are made.</source>
        <translation>Nur die ersten {0} von {1} Aufrufen werden ausgeführt.</translation>
    </message>
    <message>
        <source>The tool failed, and did not say why.</source>
        <translation>Das Werkzeug ist fehlgeschlagen, ohne zu sagen, warum.</translation>
    </message>
    <message>
        <source>The file of conversations is damaged: restore a backup, or start afresh.</source>
        <translation>Die Datei der Chats ist beschädigt: Stelle eine Sicherung wieder her oder fang neu an.</translation>
    </message>
    <message>
        <source>Another program is using the file of conversations: let it end first.</source>
        <translation>Ein anderes Programm benutzt die Datei der Chats: Lass es erst fertig werden.</translation>
    </message>
    <message>
        <source>The disk is full: free some space to save conversations.</source>
        <translation>Der Datenträger ist voll: Schaffe Platz, um Chats zu speichern.</translation>
    </message>
    <message>
        <source>The file of conversations cannot be used ({0}): check that its disk has space and that you may write there.</source>
        <translation>Die Datei der Chats ist nicht nutzbar ({0}): Prüfe den freien Platz und deine Schreibrechte.</translation>
    </message>
    <message>
        <source>{0} is over {1} minutes long: split it.</source>
        <translation>{0} ist länger als {1} Minuten: Teile die Datei.</translation>
    </message>
    <message>
        <source>{0} cannot be read: check the file.</source>
        <translation>{0} ist nicht lesbar: Prüfe die Datei.</translation>
    </message>
    <message>
        <source>{0} is not sound of a known kind: save it as WAV, MP3, FLAC or Ogg Vorbis.</source>
        <translation>{0} hat kein bekanntes Audioformat: Speichere es als WAV, MP3, FLAC oder Ogg Vorbis.</translation>
    </message>
    <message>
        <source>No microphone can be opened: connect one, and let apps use it.</source>
        <translation>Kein Mikrofon lässt sich öffnen: Schließe eines an und erlaube Apps den Zugriff.</translation>
    </message>
    <message>
        <source>Whisper&apos;s size, for dictation.</source>
        <translation>Die Größe von Whisper, zum Diktieren.</translation>
    </message>
    <message>
        <source>A larger one hears better, and takes longer.</source>
        <translation>Ein größeres hört besser und braucht länger.</translation>
    </message>
    <message>
        <source>{0} has no {1} any more: update Arclight.</source>
        <translation>{0} enthält {1} nicht mehr: Aktualisiere Arclight.</translation>
    </message>
    <message>
        <source>The speech model cannot be saved ({0}): check the disk that holds {1}.</source>
        <translation>Das Sprachmodell lässt sich nicht speichern ({0}): Prüfe den Datenträger mit {1}.</translation>
    </message>
    <message>
        <source>The speech model {0}: try again, or delete {1} to fetch it anew.</source>
        <translation>Das Sprachmodell ist gescheitert ({0}): Versuche es erneut oder lösche {1}, um es neu zu holen.</translation>
    </message>
    <message>
        <source>Scans go only to a model that sees, as far as a message has room for pictures.</source>
        <translation>Scans gehen nur an ein Modell, das sieht, soweit eine Nachricht Platz für Bilder hat.</translation>
    </message>
    <message>
        <source>{0}: left out {1}.</source>
        <translation>{0}: ausgelassen wurde {1}.</translation>
    </message>
    <message>
        <source>{0} has no text on {1}.</source>
        <translation>{0} hat keinen Text auf {1}.</translation>
    </message>
    <message>
        <source>{0} holds no text: use another file.</source>
        <translation>{0} enthält keinen Text: Nimm eine andere Datei.</translation>
    </message>
    <message>
        <source>{0} takes over {1} GiB of memory to read: use a part of it.</source>
        <translation>{0} braucht zum Lesen über {1} GiB Speicher: Nimm einen Teil davon.</translation>
    </message>
    <message>
        <source>{0} cannot be read, since its reader {1}: save it again, or as text.</source>
        <translation>{0} ist nicht lesbar ({1}): Speichere die Datei neu oder als Text.</translation>
    </message>
    <message>
        <source>That is no access token: copy the whole of it, which begins with hf_.</source>
        <translation>Das ist kein Zugriffstoken: Kopiere es ganz, es beginnt mit hf_.</translation>
    </message>
    <message>
        <source>The token cannot be saved ({0}): check the disk that holds {1}.</source>
        <translation>Das Token lässt sich nicht speichern ({0}): Prüfe den Datenträger mit {1}.</translation>
    </message>
    <message>
        <source>This model is larger than the RAM.</source>
        <translation>Dieses Modell ist größer als der RAM.</translation>
    </message>
    <message>
        <source>A model for search.</source>
        <translation>Ein Modell für die Suche.</translation>
    </message>
    <message>
        <source>It runs on the processor, beside the chat model.</source>
        <translation>Es läuft auf dem Prozessor, neben dem Chatmodell.</translation>
    </message>
    <message>
        <source>The hub token has characters that no token has: copy it again.</source>
        <translation>Das Hub-Token enthält unzulässige Zeichen: Kopiere es erneut.</translation>
    </message>
    <message>
        <source>The proxy in the environment cannot be used: HTTPS_PROXY and ALL_PROXY must begin with http://, https:// or socks5://.</source>
        <translation>Der Proxy der Umgebung ist nicht nutzbar: HTTPS_PROXY und ALL_PROXY müssen mit http://, https:// oder socks5:// beginnen.</translation>
    </message>
    <message>
        <source>{0} refused the search: type the repository as owner/name.</source>
        <translation>{0} hat die Suche abgelehnt: Gib das Repository als Besitzer/Name ein.</translation>
    </message>
    <message>
        <source>Fetching {0} from {1} failed because {2}: check the connection and try again.</source>
        <translation>{0} konnte nicht von {1} geholt werden ({2}): Verbindung prüfen und erneut versuchen.</translation>
    </message>
    <message>
        <source>HF_HUB_OFFLINE forbids asking the hub: unset it.</source>
        <translation>HF_HUB_OFFLINE verbietet Anfragen an den Hub: Entferne die Variable.</translation>
    </message>
    <message>
        <source>{0} is not a web address: correct HF_ENDPOINT.</source>
        <translation>{0} ist keine Webadresse: Korrigiere HF_ENDPOINT.</translation>
    </message>
    <message>
        <source>No repository can have that name: check it.</source>
        <translation>So kann kein Repository heißen: Prüfe den Namen.</translation>
    </message>
    <message>
        <source>{0} did not answer as a model hub does: check HF_ENDPOINT, or whether this network wants you to sign in.</source>
        <translation>{0} hat nicht wie ein Modell-Hub geantwortet: Prüfe HF_ENDPOINT oder ob dieses Netz eine Anmeldung verlangt.</translation>
    </message>
    <message>
        <source>The hub lacks {0} or a file of it: check the name.</source>
        <translation>Dem Hub fehlt {0} oder eine Datei davon: Prüfe den Namen.</translation>
    </message>
    <message>
        <source>The hub answered {0} for {1}: try again later.</source>
        <translation>Der Hub hat für {1} mit {0} geantwortet: Versuche es später erneut.</translation>
    </message>
    <message>
        <source>The hub no longer takes your token, and refuses {0} without one: give a new token, or set HF_TOKEN.</source>
        <translation>Der Hub nimmt dein Token nicht mehr an und verweigert {0} ohne eines: Gib ein neues an oder setze HF_TOKEN.</translation>
    </message>
    <message>
        <source>The hub refused access to {0}: check the name, and for a gated or private model accept its terms on the hub and give your token, or set HF_TOKEN.</source>
        <translation>Der Hub hat den Zugriff auf {0} verweigert: Prüfe den Namen. Bei einem gesperrten oder privaten Modell akzeptiere seine Bedingungen im Hub und gib dein Token an oder setze HF_TOKEN.</translation>
    </message>
    <message>
        <source>The hub limits requests: try again in {0} seconds.</source>
        <translation>Der Hub begrenzt die Anfragen: Versuche es in {0} Sekunden erneut.</translation>
    </message>
    <message>
        <source>The hub limits requests: try again in {0} minutes.</source>
        <translation>Der Hub begrenzt die Anfragen: Versuche es in {0} Minuten erneut.</translation>
    </message>
    <message>
        <source>Safetensors cannot be converted to {0}: choose {1}.</source>
        <translation>Safetensors lassen sich nicht in {0} konvertieren: Wähle {1}.</translation>
    </message>
    <message>
        <source>Another Arclight is holding the model library: close it.</source>
        <translation>Ein anderes Arclight belegt die Modellbibliothek: Schließe es.</translation>
    </message>
    <message>
        <source>{0} was written by a newer Arclight: update this one.</source>
        <translation>{0} stammt von einem neueren Arclight: Aktualisiere dieses.</translation>
    </message>
    <message>
        <source>The list of models, {0}, is damaged: move it away, then add your models again.</source>
        <translation>Die Modellliste {0} ist beschädigt: Verschiebe sie und füge deine Modelle neu hinzu.</translation>
    </message>
    <message>
        <source>Arclight keeps its downloads here.</source>
        <translation>Arclight legt hier seine Downloads ab.</translation>
    </message>
    <message>
        <source>{0} is not a hub repository: give owner/name, or its link.</source>
        <translation>{0} ist kein Repository des Hubs: Gib Besitzer/Name oder den Link an.</translation>
    </message>
    <message>
        <source>A GGUF file is used as it is: leave out the quant.</source>
        <translation>Eine GGUF-Datei wird unverändert benutzt: Lass die Quantisierung weg.</translation>
    </message>
    <message>
        <source>Choose a folder with GGUF files.</source>
        <translation>Wähle einen Ordner mit GGUF-Dateien.</translation>
    </message>
    <message>
        <source>{0} holds no model that Arclight can run.</source>
        <translation>{0} enthält kein Modell, das Arclight ausführen kann.</translation>
    </message>
    <message>
        <source>{0} is a folder: name a GGUF file, or use `models add`.</source>
        <translation>{0} ist ein Ordner: Nenne eine GGUF-Datei oder nimm `models add`.</translation>
    </message>
    <message>
        <source>{0} does not exist: check the path.</source>
        <translation>{0} existiert nicht: Prüfe den Pfad.</translation>
    </message>
    <message>
        <source>{0} is no file, name in the library or hub repository: see `models list`.</source>
        <translation>{0} ist weder Datei noch Name in der Bibliothek noch Repository: siehe `models list`.</translation>
    </message>
    <message>
        <source>The library&apos;s folder, {0}, is not there: connect its drive, or choose the folder again.</source>
        <translation>Der Ordner der Bibliothek, {0}, fehlt: Schließe sein Laufwerk an oder wähle ihn erneut.</translation>
    </message>
    <message>
        <source>{0} is offline: connect the drive that holds {1}.</source>
        <translation>{0} ist offline: Schließe das Laufwerk mit {1} an.</translation>
    </message>
    <message>
        <source>The library has no model named {0}: check the name.</source>
        <translation>Die Bibliothek hat kein Modell namens {0}: Prüfe den Namen.</translation>
    </message>
    <message>
        <source>The disk that holds {0} is full: make room and try again, and what has been fetched is kept.</source>
        <translation>Der Datenträger mit {0} ist voll: Schaffe Platz und versuche es erneut; das schon Geladene bleibt erhalten.</translation>
    </message>
    <message>
        <source>The drive that holds {0} takes no file this large (FAT32 stops at 4 GiB): choose a library folder on another drive.</source>
        <translation>Das Laufwerk mit {0} fasst keine so große Datei (FAT32 endet bei 4 GiB): Wähle einen Ordner auf einem anderen Laufwerk.</translation>
    </message>
    <message>
        <source>The library cannot use {0} ({1}): check the free space and the permissions, and that no other program has it open.</source>
        <translation>Die Bibliothek kann {0} nicht nutzen ({1}): Prüfe Platz und Rechte und ob ein anderes Programm es geöffnet hat.</translation>
    </message>
    <message>
        <source>Its chat template is in Ollama&apos;s own format: to talk to it, download it from the hub.</source>
        <translation>Seine Chatvorlage hat Ollamas eigenes Format: Lade es vom Hub, um mit ihm zu chatten.</translation>
    </message>
    <message>
        <source>{0} needs a LoRA adapter: add {1} in the settings of its base model.</source>
        <translation>{0} braucht einen LoRA-Adapter: Füge {1} in den Einstellungen seines Basismodells hinzu.</translation>
    </message>
    <message>
        <source>Several models there are {0}: give one of {1} as the quant.</source>
        <translation>Dort sind mehrere Modelle {0}: Gib eines von {1} als Quantisierung an.</translation>
    </message>
    <message>
        <source>The nearest model that it runs is {0}, at {1}.</source>
        <translation>Das ähnlichste Modell, das läuft, ist {0} unter {1}.</translation>
    </message>
    <message>
        <source>It has no chat template, so it can be measured but not talked to.</source>
        <translation>Es hat keine Chatvorlage, lässt sich also messen, aber nicht ansprechen.</translation>
    </message>
    <message>
        <source>{0} has the architecture {1}, which Arclight cannot run.</source>
        <translation>{0} hat die Architektur {1}, die Arclight nicht ausführen kann.</translation>
    </message>
    <message>
        <source>{0} is the {1} of {2}: choose that file.</source>
        <translation>{0} ist der {1} von {2}: Wähle jene Datei.</translation>
    </message>
    <message>
        <source>It comes without its {0}.</source>
        <translation>Es kommt ohne seinen {0}.</translation>
    </message>
    <message>
        <source>{0} has no {1}: choose the quant from {2}.</source>
        <translation>{0} hat kein {1}: Wähle die Quantisierung aus {2}.</translation>
    </message>
    <message>
        <source>{0} holds no model as GGUF or safetensors: choose another.</source>
        <translation>{0} enthält kein Modell als GGUF oder Safetensors: Wähle ein anderes.</translation>
    </message>
    <message>
        <source>{0} lacks {1}: choose another quant.</source>
        <translation>In {0} fehlt {1}: Wähle eine andere Quantisierung.</translation>
    </message>
    <message>
        <source>The hub&apos;s {0} is not the file that Arclight knows: to take it all the same, ask for {1}@main.</source>
        <translation>{0} im Hub ist nicht die Datei, die Arclight kennt: Um sie trotzdem zu nehmen, verlange {1}@main.</translation>
    </message>
    <message>
        <source>This model needs {0} GiB more in {1}, and {2} GiB are free: make room, or choose a library folder on another drive.</source>
        <translation>Dieses Modell braucht noch {0} GiB in {1}, frei sind {2} GiB: Schaffe Platz oder wähle einen Ordner auf einem anderen Laufwerk.</translation>
    </message>
    <message>
        <source>{0} arrived damaged twice, by the hub&apos;s own size and checksum: try again later or on another network.</source>
        <translation>{0} kam laut Größe und Prüfsumme des Hubs zweimal beschädigt an: Versuche es später oder in einem anderen Netz.</translation>
    </message>
    <message>
        <source>Arclight met a fault ({0}): please report it, with {1}.</source>
        <translation>In Arclight ist ein Fehler aufgetreten ({0}): Bitte melde ihn, zusammen mit {1}.</translation>
    </message>
    <message>
        <source>Explain at length how a lighthouse works.</source>
        <translation>Erkläre ausführlich, wie ein Leuchtturm funktioniert.</translation>
    </message>
    <message>
        <source>The model is not loaded, so nothing was measured.</source>
        <translation>Das Modell ist nicht geladen, daher wurde nichts gemessen.</translation>
    </message>
    <message>
        <source>Nothing was measured.</source>
        <translation>Es wurde nichts gemessen.</translation>
    </message>
    <message>
        <source>Choose a smaller quant or a smaller model: there is then less to read for each token.</source>
        <translation>Wähle eine kleinere Quantisierung oder ein kleineres Modell: Dann ist je Token weniger zu lesen.</translation>
    </message>
    <message>
        <source>Raise its ceiling, or switch it off.</source>
        <translation>Erhöhe seine Obergrenze oder schalte ihn aus.</translation>
    </message>
    <message>
        <source>The model rests for {0} of the time.</source>
        <translation>Das Modell ruht {0} der Zeit.</translation>
    </message>
    <message>
        <source>It is at {0} °C.</source>
        <translation>Sie hat {0} °C.</translation>
    </message>
    <message>
        <source>{0} has lowered its clock to keep cool.</source>
        <translation>{0} hat den Takt gesenkt, um kühl zu bleiben.</translation>
    </message>
    <message>
        <source>Give the card more air: clear its dust, and raise its fan curve or the case&apos;s.</source>
        <translation>Gib der Karte mehr Luft: Entstaube sie und erhöhe ihre Lüfterkurve oder die des Gehäuses.</translation>
    </message>
    <message>
        <source>RAM is full, and the system reads {0} MB/s back from swap.</source>
        <translation>Der RAM ist voll, und das System liest {0} MB/s aus der Auslagerung zurück.</translation>
    </message>
    <message>
        <source>Close other programs, or choose a smaller model.</source>
        <translation>Schließe andere Programme oder wähle ein kleineres Modell.</translation>
    </message>
    <message>
        <source>{0} of the experts picked are in VRAM.</source>
        <translation>{0} der gewählten Experten liegen im VRAM.</translation>
    </message>
    <message>
        <source>{0} of the time goes on waiting for reads from the model&apos;s file.</source>
        <translation>{0} der Zeit vergehen mit Warten auf die Modelldatei.</translation>
    </message>
    <message>
        <source>{0} of the time goes on waiting for experts to cross the link.</source>
        <translation>{0} der Zeit vergehen mit Warten auf Experten, die über die Verbindung kommen.</translation>
    </message>
    <message>
        <source>{0} of the time goes on waiting for experts that the CPU computes.</source>
        <translation>{0} der Zeit vergehen mit Warten auf Experten, die die CPU berechnet.</translation>
    </message>
    <message>
        <source>{0} of the time goes on waiting for the other card.</source>
        <translation>{0} der Zeit vergehen mit Warten auf die andere Karte.</translation>
    </message>
    <message>
        <source>The CPU runs {0} of {1} layers, which VRAM cannot hold.</source>
        <translation>Die CPU rechnet {0} von {1} Schichten, die nicht in den VRAM passen.</translation>
    </message>
    <message>
        <source>They take {0} of the time.</source>
        <translation>Sie brauchen {0} der Zeit.</translation>
    </message>
    <message>
        <source>The model has to share the processor with other programs.</source>
        <translation>Das Modell muss den Prozessor mit anderen Programmen teilen.</translation>
    </message>
    <message>
        <source>The largest stage is {0}, at {1}.</source>
        <translation>Die größte Stufe ist {0}, mit {1}.</translation>
    </message>
    <message>
        <source>Start a new conversation: each token attends to {0} others.</source>
        <translation>Beginne einen neuen Chat: Jedes Token beachtet {0} andere.</translation>
    </message>
    <message>
        <source>If the card&apos;s cooling and supply allow it, raise its power limit.</source>
        <translation>Erhöhe das Leistungslimit der Karte, wenn Kühlung und Netzteil es erlauben.</translation>
    </message>
    <message>
        <source>{0} is held at its power limit.</source>
        <translation>{0} läuft am Leistungslimit.</translation>
    </message>
    <message>
        <source>Choose a smaller model, or one with experts, which computes less for each token.</source>
        <translation>Wähle ein kleineres Modell oder eines mit Experten, das je Token weniger rechnet.</translation>
    </message>
    <message>
        <source>Each step reads {0} of weights, at {1} GB/s: {2} of what the {3} delivered when the model was loaded.</source>
        <translation>Jeder Schritt liest {0} Gewichte mit {1} GB/s: {2} dessen, was der {3} beim Laden des Modells lieferte.</translation>
    </message>
    <message>
        <source>Close the other programs that are using {0}% of the processor.</source>
        <translation>Schließe die anderen Programme, die {0} % des Prozessors nutzen.</translation>
    </message>
    <message>
        <source>Switch on Resizable BAR and Above 4G Decoding in the PC&apos;s firmware.</source>
        <translation>Schalte Resizable BAR und Above 4G Decoding in der Firmware des PCs ein.</translation>
    </message>
    <message>
        <source>Move {0} to a wider slot: it has {1} of its {2} PCIe lanes.</source>
        <translation>Stecke {0} in einen breiteren Steckplatz: Sie hat {1} ihrer {2} PCIe-Lanes.</translation>
    </message>
    <message>
        <source>If the model fits on one card, choose that one in Settings.</source>
        <translation>Wenn das Modell auf eine Karte passt, wähle diese in den Einstellungen.</translation>
    </message>
    <message>
        <source>Choose a smaller quant, so that more of the model fits in VRAM.</source>
        <translation>Wähle eine kleinere Quantisierung, damit mehr vom Modell in den VRAM passt.</translation>
    </message>
    <message>
        <source>Close the programs that hold {0} of VRAM, and reload the model.</source>
        <translation>Schließe die Programme, die {0} VRAM belegen, und lade das Modell neu.</translation>
    </message>
    <message>
        <source>Shorten the context in Settings: it holds {0} of VRAM.</source>
        <translation>Verkürze den Kontext in den Einstellungen: Er belegt {0} VRAM.</translation>
    </message>
    <message>
        <source>Half is {0} tokens.</source>
        <translation>Die Hälfte sind {0} Token.</translation>
    </message>
    <message>
        <source>Move the model&apos;s file to a faster disk, such as an NVMe drive.</source>
        <translation>Verschiebe die Modelldatei auf einen schnelleren Datenträger, etwa eine NVMe-SSD.</translation>
    </message>
    <message>
        <source>Choose a quant that is {0} smaller, or free or add that much RAM.</source>
        <translation>Wähle eine um {0} kleinere Quantisierung, oder gib so viel RAM frei oder rüste ihn nach.</translation>
    </message>
    <message>
        <source>Choose {0} as the device in Settings.</source>
        <translation>Wähle {0} in den Einstellungen als Gerät.</translation>
    </message>
    <message>
        <source>If it is not offered, the diagnostics say why.</source>
        <translation>Wird sie nicht angeboten, sagt die Diagnose, warum.</translation>
    </message>
    <message>
        <source>Set Draft tokens back to automatic in Settings: a step can then give several tokens.</source>
        <translation>Stelle Entwurfstoken in den Einstellungen wieder auf automatisch: Ein Schritt kann dann mehrere Token liefern.</translation>
    </message>
    <message>
        <source>The key has characters that no key has: copy it again.</source>
        <translation>Der Schlüssel enthält unzulässige Zeichen: Kopiere ihn erneut.</translation>
    </message>
    <message>
        <source>{0} refused the request ({1}): check its key.</source>
        <translation>{0} hat die Anfrage abgelehnt ({1}): Prüfe den Schlüssel.</translation>
    </message>
    <message>
        <source>{0} did not answer in time: check that it is running.</source>
        <translation>{0} hat nicht rechtzeitig geantwortet: Prüfe, ob der Server läuft.</translation>
    </message>
    <message>
        <source>{0} cannot be reached, or has broken off: check its address, and that it runs.</source>
        <translation>{0} ist nicht erreichbar oder hat abgebrochen: Prüfe die Adresse und ob der Server läuft.</translation>
    </message>
    <message>
        <source>{0} answered: {1}.</source>
        <translation>{0} hat geantwortet: {1}.</translation>
    </message>
    <message>
        <source>{0} does not speak OpenAI&apos;s protocol: check its address.</source>
        <translation>{0} spricht nicht das Protokoll von OpenAI: Prüfe die Adresse.</translation>
    </message>
    <message>
        <source>{0} has no model to chat with: load one there first.</source>
        <translation>{0} hat kein Chatmodell: Lade dort zuerst eines.</translation>
    </message>
    <message>
        <source>The model made no progress for {0} s{1}: try again, and if it recurs, see what `arclight doctor` says.</source>
        <translation>Das Modell kam {0} s lang nicht voran{1}: Versuche es erneut und sieh bei Wiederholung in `arclight doctor` nach.</translation>
    </message>
    <message>
        <source>Only {0} MiB of RAM was left, so the model was freed before the PC began to swap: close other programs and try again, or choose a smaller model or context.</source>
        <translation>Es waren nur noch {0} MiB RAM frei, daher wurde das Modell entladen, bevor der PC auslagert: Schließe andere Programme und versuche es erneut, oder wähle ein kleineres Modell oder weniger Kontext.</translation>
    </message>
    <message>
        <source>{0}: the device no longer answers, so Arclight must start again.</source>
        <translation>{0}: Das Gerät antwortet nicht mehr, daher muss Arclight neu starten.</translation>
    </message>
    <message>
        <source>{0} requests are waiting already: try again in a moment.</source>
        <translation>Es warten schon {0} Anfragen: Versuche es gleich erneut.</translation>
    </message>
    <message>
        <source>No model is loaded: choose one, then try again.</source>
        <translation>Es ist kein Modell geladen: Wähle eines und versuche es erneut.</translation>
    </message>
    <message>
        <source>The list of releases at {0} cannot be read: check the network, or try later.</source>
        <translation>Die Liste der Versionen unter {0} ist nicht lesbar: Prüfe das Netz oder versuche es später.</translation>
    </message>
    <message>
        <source>The model computed NaN or infinity instead of an answer: its file may be damaged, so download it again, or try another device.</source>
        <translation>Das Modell hat NaN oder Unendlich statt einer Antwort berechnet: Seine Datei ist vielleicht beschädigt. Lade sie neu herunter oder versuche ein anderes Gerät.</translation>
    </message>
    <message>
        <source>The prompt has {0} tokens and the context holds {1}: shorten it, or choose a larger context.</source>
        <translation>Der Prompt hat {0} Token, der Kontext fasst {1}: Kürze ihn oder wähle einen größeren Kontext.</translation>
    </message>
    <message>
        <source>Input {0} {1}, and this model takes {2} tokens: split it into parts.</source>
        <translation>Eingabe {0} ist zu lang ({1}), dieses Modell nimmt {2} Token: Teile sie auf.</translation>
    </message>
    <message>
        <source>The draft head is left out: its memory does more good as it is used.</source>
        <translation>Der Entwurfskopf entfällt: Sein Speicher nützt anders mehr.</translation>
    </message>
    <message>
        <source>All of it fits on {0}.</source>
        <translation>Es passt ganz auf {0}.</translation>
    </message>
    <message>
        <source>It runs on {0}, with {1} read from the disk.</source>
        <translation>Es läuft auf {0}; vom Datenträger gelesen: {1}.</translation>
    </message>
    <message>
        <source>It runs on the processor, from RAM.</source>
        <translation>Es läuft auf dem Prozessor, aus dem RAM.</translation>
    </message>
    <message>
        <source>It runs on {0}, with {1}; the rest is in RAM.</source>
        <translation>Es läuft auf {0}, mit {1}; der Rest liegt im RAM.</translation>
    </message>
    <message>
        <source>With a context of {0} tokens the model needs at least {1} {2}, where there is room for {3}: {4}.</source>
        <translation>Mit einem Kontext von {0} Token braucht das Modell mindestens {1} {2}, Platz ist für {3}: {4}.</translation>
    </message>
    <message>
        <source>The context is {0} of the model&apos;s {1} tokens, the largest that runs well here.</source>
        <translation>Der Kontext fasst {0} der {1} Token des Modells; mehr läuft hier nicht gut.</translation>
    </message>
    <message>
        <source>The prompt chunk is cut to {0} tokens, to fit.</source>
        <translation>Der Prompt-Abschnitt ist auf {0} Token gekürzt, damit es passt.</translation>
    </message>
    <message>
        <source>The dense weights and the cache overfill the VRAM, so layers stay in RAM.</source>
        <translation>Die dichten Gewichte und der Cache überfüllen den VRAM, daher bleiben Schichten im RAM.</translation>
    </message>
    <message>
        <source>{0} has no memory of its own, so what it holds counts as RAM.</source>
        <translation>{0} hat keinen eigenen Speicher, daher zählt ihr Inhalt als RAM.</translation>
    </message>
    <message>
        <source>The free memory of {0} cannot be read, so the plan goes by its total.</source>
        <translation>Der freie Speicher von {0} ist nicht lesbar, daher rechnet der Plan mit dem gesamten.</translation>
    </message>
    <message>
        <source>{0} of {1} is left for its kernels and for other programs.</source>
        <translation>{0} von {1} bleiben für ihre Kernel und andere Programme frei.</translation>
    </message>
    <message>
        <source>The cache lies in RAM, with {0} tokens of it in VRAM.</source>
        <translation>Der Cache liegt im RAM, {0} Token davon im VRAM.</translation>
    </message>
    <message>
        <source>{0}, so the processor computes the experts that are not mirrored.</source>
        <translation>{0}, daher berechnet der Prozessor die nicht gespiegelten Experten.</translation>
    </message>
    <message>
        <source>{0} is not a picture that Arclight reads: save it as {1} or {2}.</source>
        <translation>{0} ist kein Bild, das Arclight liest: Speichere es als {1} oder {2}.</translation>
    </message>
    <message>
        <source>{0} has {1} × {2} pixels, and the limit is {3} megapixels: scale it down or crop it.</source>
        <translation>{0} hat {1} × {2} Pixel, erlaubt sind {3} Megapixel: Verkleinere es oder schneide es zu.</translation>
    </message>
    <message>
        <source>{0} is not a file: choose a picture.</source>
        <translation>{0} ist keine Datei: Wähle ein Bild.</translation>
    </message>
    <message>
        <source>{0} cannot be read ({1}): check the path.</source>
        <translation>{0} ist nicht lesbar ({1}): Prüfe den Pfad.</translation>
    </message>
    <message>
        <source>{0} is empty: save or download it again.</source>
        <translation>{0} ist leer: Speichere oder lade es erneut.</translation>
    </message>
    <message>
        <source>{0} is over {1} MiB: save it as PNG or JPEG.</source>
        <translation>{0} ist größer als {1} MiB: Speichere es als PNG oder JPEG.</translation>
    </message>
    <message>
        <source>{0} reads only text, or has no projector (an mmproj file) beside it: choose a model that sees.</source>
        <translation>{0} liest nur Text oder hat keinen Projektor (eine mmproj-Datei) neben sich: Wähle ein Modell, das sieht.</translation>
    </message>
    <message>
        <source>{0} is not a projector for {1}, since {2}: get this model&apos;s own mmproj file, or choose a model that sees.</source>
        <translation>{0} ist kein Projektor für {1} ({2}): Hol die mmproj-Datei dieses Modells oder wähle ein Modell, das sieht.</translation>
    </message>
    <message>
        <source>{0} was made for {1}, not for {2}: get the mmproj file from this model&apos;s own repository, or insist on this one with --mmproj.</source>
        <translation>{0} wurde für {1} gemacht, nicht für {2}: Hol die mmproj-Datei aus dem Repository dieses Modells oder erzwinge diese mit --mmproj.</translation>
    </message>
    <message>
        <source>No Intel or NVIDIA driver gives readings{0}.</source>
        <translation>Kein Treiber von Intel oder NVIDIA liefert Messwerte{0}.</translation>
    </message>
    <message>
        <source>Level Zero, the driver through which Intel&apos;s cards compute, is missing.</source>
        <translation>Level Zero, der Treiber, über den Intels Karten rechnen, fehlt.</translation>
    </message>
    <message>
        <source>Install {0}, then start Arclight again.</source>
        <translation>Installiere {0} und starte Arclight neu.</translation>
    </message>
    <message>
        <source>No graphics card gives readings.</source>
        <translation>Keine Grafikkarte liefert Messwerte.</translation>
    </message>
    <message>
        <source>If this PC has one, install its driver and start Arclight again: {0} for Intel&apos;s, or NVIDIA&apos;s own.</source>
        <translation>Hat dieser PC eine, installiere ihren Treiber und starte Arclight neu: {0} für Intel, oder den von NVIDIA.</translation>
    </message>
    <message>
        <source>Loading the model…</source>
        <translation>Das Modell wird geladen…</translation>
    </message>
    <message>
        <source>{0} reads only text, so the picture was left out.</source>
        <translation>{0} liest nur Text, daher wurde das Bild ausgelassen.</translation>
    </message>
    <message>
        <source>{0} reads only text, so the pictures were left out.</source>
        <translation>{0} liest nur Text, daher wurden die Bilder ausgelassen.</translation>
    </message>
    <message>
        <source>{0} has no text on page {1}.</source>
        <translation>{0} hat keinen Text auf Seite {1}.</translation>
    </message>
    <message>
        <source>{0} has no text on pages {1}.</source>
        <translation>{0} hat keinen Text auf den Seiten {1}.</translation>
    </message>
    <message>
        <source>{0} has a password or copy protection: use an open copy.</source>
        <translation>{0} hat ein Passwort oder einen Kopierschutz: Nimm eine offene Kopie.</translation>
    </message>
    <message>
        <source>{0} is damaged: save or fetch it again.</source>
        <translation>{0} ist beschädigt: Speichere oder hole es erneut.</translation>
    </message>
    <message>
        <source>{0} is a projector, with which a model sees pictures: put it beside that model.</source>
        <translation>{0} ist ein Projektor, mit dem ein Modell Bilder sieht: Lege ihn neben dieses Modell.</translation>
    </message>
    <message>
        <source>{0} is a draft head, which makes a model faster: put it beside that model.</source>
        <translation>{0} ist ein Entwurfskopf, der ein Modell schneller macht: Lege ihn neben dieses Modell.</translation>
    </message>
    <message>
        <source>{0} is a LoRA adapter: add it in the settings of the model that it was trained on.</source>
        <translation>{0} ist ein LoRA-Adapter: Füge ihn in den Einstellungen des Modells hinzu, auf dem er trainiert wurde.</translation>
    </message>
    <message>
        <source>{0} holds a vocabulary and no weights: choose the model itself.</source>
        <translation>{0} enthält ein Vokabular und keine Gewichte: Wähle das Modell selbst.</translation>
    </message>
    <message>
        <source>{0} of the experts</source>
        <translation>{0} der Experten</translation>
    </message>
    <message>
        <source>{0} of the experts in VRAM and {1}</source>
        <translation>{1}, bei {0} der Experten im VRAM</translation>
    </message>
    <message>
        <source>libze1 and libze-intel-gpu1</source>
        <translation>libze1 und libze-intel-gpu1</translation>
    </message>
    <message>
        <source>the Arc graphics driver</source>
        <translation>den Arc-Grafiktreiber</translation>
    </message>
    <message>
        <source>projector</source>
        <translation>Projektor</translation>
    </message>
    <message>
        <source>draft head</source>
        <translation>Entwurfskopf</translation>
    </message>
    <message>
        <source>the composer</source>
        <translation>deinem Eingabefeld</translation>
    </message>
    <message>
        <source>the composer of “{0}”</source>
        <translation>dem Eingabefeld von „{0}“</translation>
    </message>
    <message>
        <source>the message</source>
        <translation>die Nachricht</translation>
    </message>
    <message>
        <source>{0} messages</source>
        <translation>{0} Nachrichten</translation>
    </message>
    <message>
        <source>the oldest message</source>
        <translation>die älteste Nachricht</translation>
    </message>
    <message>
        <source>the {0} oldest messages</source>
        <translation>die ältesten {0} Nachrichten</translation>
    </message>
    <message>
        <source>{0} steps</source>
        <translation>{0} Schritte</translation>
    </message>
    <message>
        <source>the processor</source>
        <translation>dem Prozessor</translation>
    </message>
    <message>
        <source>{0} of the experts in VRAM</source>
        <translation>{0} der Experten im VRAM</translation>
    </message>
    <message>
        <source>{0} of {1} layers on the processor</source>
        <translation>{0} von {1} Schichten auf dem Prozessor</translation>
    </message>
    <message>
        <source>{0} of {1} layers on the processor and {2} of the experts in VRAM</source>
        <translation>{0} von {1} Schichten auf dem Prozessor und {2} der Experten im VRAM</translation>
    </message>
    <message>
        <source>of RAM</source>
        <translation>RAM</translation>
    </message>
    <message>
        <source>choose a context of {0} tokens, which fits</source>
        <translation>Wähle einen Kontext von {0} Token, der passt</translation>
    </message>
    <message>
        <source>free {0} by closing other programs, or choose a model that much smaller</source>
        <translation>Gib {0} frei, indem du andere Programme schließt, oder wähle ein entsprechend kleineres Modell</translation>
    </message>
    <message>
        <source>it stopped answering</source>
        <translation>keine Antwort mehr</translation>
    </message>
    <message>
        <source>it could not be reached ({0})</source>
        <translation>nicht erreichbar: {0}</translation>
    </message>
    <message>
        <source>the connection broke</source>
        <translation>die Verbindung ist abgerissen</translation>
    </message>
    <message>
        <source>it answered with error {0}</source>
        <translation>Fehler {0}</translation>
    </message>
</context>
</TS>
