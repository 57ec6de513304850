package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"

	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"

	"github.com/binsync/binsync/pkg/fault"
)

// Load reads and validates a config file. It reports every problem it can
// find at once, each as a fault.Config.
func Load(path string) (*Config, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fault.Config("cannot read the config: "+err.Error(),
			"name the file with -c, or write one with `binsync init`")
	}
	root, err := parseYAML(path, text)
	if err != nil {
		return nil, err
	}
	doc := document{path: path}
	settings := doc.mapping(root, reflect.TypeFor[Config](), place{})
	if len(doc.problems) > 0 {
		return nil, errors.Join(doc.problems...)
	}

	cfg := defaults()
	v := viper.New()
	if err := errors.Join(v.MergeConfigMap(settings), v.Unmarshal(&cfg, viper.DecodeHook(nil))); err != nil {
		return nil, fault.Config(fmt.Sprintf("%s: %v", path, err), "correct the value")
	}
	if cfg.dir, err = filepath.Abs(filepath.Dir(path)); err != nil {
		return nil, fmt.Errorf("resolve %s: %w", path, err)
	}
	cfg.StateDir = cfg.Path(cfg.StateDir)
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	return &cfg, nil
}

func parseYAML(path string, text []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var root *yaml.Node
	for {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, fault.Config(path+" is empty", "write a config with `binsync init`")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, fault.Config(fmt.Sprintf("%s: %v", path, err),
				"save it as UTF-8, indent with spaces, and put quotes around URLs and patterns")
		case isNull(doc.Content[0]):
		case root != nil:
			return nil, fault.Config(fmt.Sprintf("%s:%d: a second YAML document starts here", path, doc.Line),
				"keep one job in each file")
		default:
			root = doc.Content[0]
		}
	}
}
