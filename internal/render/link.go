package render

var linkFunctions = map[string]function{}
