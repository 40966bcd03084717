package attachments

import (
	"fmt"

	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/llm"
)

// MaxPhoto is the largest photo that a model is shown.
const MaxPhoto = tool.MaxImage

// LoadPhotos fills in the photos of stored steps from their files. For one that has gone or changed,
// the model gets a note. An image without a path, such as a tool's screenshot, has its data in the step.
func LoadPhotos(files *sandbox.Files, steps []store.Step) {
	for i := range steps {
		m := &steps[i].Message
		var found []llm.Image
		for _, image := range m.Images {
			if image.Path != "" {
				var err error
				image.Data, err = files.ReadFile(image.Path, MaxPhoto)
				if err != nil || !unchanged(image.Path, image.Data) {
					m.Text += fmt.Sprintf("\n[The photo %s has since been removed or changed, so you cannot see it.]",
						image.Path)
					continue
				}
			}
			found = append(found, image)
		}
		m.Images = found
	}
}
