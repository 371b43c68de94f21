{second: true, text: "0123"}
