"""Could a model do well on this data without learning to detect anything?"""
