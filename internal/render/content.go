package render

var contentFunctions = map[string]function{}
