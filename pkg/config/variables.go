package config

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
)

const variableRemedy = "set the variable in binsync's environment; write $${NAME} for the text itself"

var variable = regexp.MustCompile(`\$?\$\{(\w+)\}`)

type unsetError string

func (name unsetError) Error() string { return fmt.Sprintf("variable %s is not set", string(name)) }

// expand replaces each ${VAR} once: a value is never scanned again.
func expand(text string) (string, error) {
	return expandWith(text, func(literal string) (string, error) { return literal, nil })
}

// expandURLPart also decodes %XX, in the literal text only.
func expandURLPart(text string) (string, error) { return expandWith(text, unescape) }

func unescape(text string) (string, error) {
	decoded, err := url.PathUnescape(text)
	if err != nil {
		// The library's message would quote part of a password.
		return "", errors.New("a % is not followed by two hex digits")
	}
	return decoded, nil
}

func expandWith(text string, decode func(string) (string, error)) (string, error) {
	var out strings.Builder
	references := variable.FindAllStringSubmatch(text, -1)
	for i, literal := range variable.Split(text, -1) {
		decoded, err := decode(literal)
		if err != nil {
			return "", err
		}
		out.WriteString(decoded)
		if i == len(references) {
			break
		}
		whole, name := references[i][0], references[i][1]
		value, set := os.LookupEnv(name)
		if strings.HasPrefix(whole, "$$") {
			value = whole[1:]
		} else if !set {
			return "", unsetError(name)
		}
		out.WriteString(value)
	}
	return out.String(), nil
}
